import { once } from 'node:events'
import { createServer, type IncomingMessage, type RequestListener, type RequestOptions, request } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'
import type { Watershed } from '../../dist/index.js'
import { type Client, connect, parse } from '../../dist/remote/index.js'
import type { Printed } from '../cli/sandbox.js'
import { eventually, type Lab } from '../engine/kit.js'

export const NDJSON = { 'content-type': 'application/x-ndjson' }
export const EVENTS = { accept: 'text/event-stream' }

type Headers = Record<string, string>

export interface Answer {
  status: number
  headers: IncomingMessage['headers']
  text: string
  readonly json: Printed
  readonly records: Printed[]
}

/** An answer that is still coming. */
export interface Feed {
  response: IncomingMessage
  text: string
  /** True if it came to a proper end. */
  ended: Promise<boolean>
}

/** One token's calls to one server. Not by `fetch`, which would not send every header as it is given. */
export class Api {
  constructor(
    readonly url: string,
    readonly token: string,
  ) {}

  get client(): Client {
    return connect({ url: this.url, token: this.token })
  }

  as(token: string): Api {
    return new Api(this.url, token)
  }

  /** Resolves with the headers. Nothing of the body is taken. */
  open(path: string, { headers, ...options }: RequestOptions = {}, body?: string | Buffer): Promise<IncomingMessage> {
    const all = { ...(this.token ? { authorization: `Bearer ${this.token}` } : {}), ...headers }
    return new Promise((resolve, reject) => {
      request(this.url + path, { ...options, headers: all }, resolve)
        .on('error', reject)
        .end(body)
    })
  }

  async call(method: string, path: string, body?: string | Buffer, headers: Headers = {}): Promise<Answer> {
    const response = await this.open(path, { method, headers }, body)
    return {
      status: response.statusCode!,
      headers: response.headers,
      text: await text(response),
      get json() {
        return parse(this.text)
      },
      get records() {
        return this.text.split('\n').flatMap((line) => (line ? [parse(line)] : []))
      },
    }
  }

  get(path: string, headers?: Headers): Promise<Answer> {
    return this.call('GET', path, undefined, headers)
  }

  post(path: string, body: string | Buffer | object = '', headers: Headers = {}): Promise<Answer> {
    const sent = typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body)
    return this.call('POST', path, sent, { 'content-type': 'application/json', ...headers })
  }

  async follow(path: string, headers: Headers = EVENTS): Promise<Feed> {
    return feedOf(await this.open(path, { headers }))
  }

  async metric(name: string): Promise<number> {
    return Number(new RegExp(`^watershed_${name} (.*)`, 'm').exec((await this.get('/metrics')).text)?.[1])
  }
}

export function feedOf(response: IncomingMessage): Feed {
  const ended = new Promise<boolean>((resolve) => response.on('close', () => resolve(response.complete)))
  const feed = { response, text: '', ended }
  response.setEncoding('utf8').on('data', (part) => {
    feed.text += part
  })
  return feed
}

export const idsIn = (events: string): string[] => Array.from(events.matchAll(/^id: (.*)\ndata/gm), ([, id]) => id!)
export const filtered = (filter: object): string => `filter=${encodeURIComponent(JSON.stringify(filter))}`

/** Starts a host in this process, and gives an admin's calls to it. */
export async function serve(ws: Watershed, options: Parameters<Watershed['startHost']>[0] = {}): Promise<Api> {
  const { url } = await ws.startHost({ port: 0, ...options })
  return new Api(url!, (await ws.createToken({ admin: true })).token)
}

/** Starts a host in a process of its own, which has no parent to start it again. */
export async function serveApart(lab: Lab, port = 0): Promise<{ url: string; kill(): Promise<unknown> }> {
  const { child, output, ended } = lab.program(`console.log('at', (await ws.startHost({ port: ${port} })).url)`)
  const url = await eventually(() => /at (http.*)\n/.exec(output())![1]!)
  return { url, kill: () => Promise.all([child.kill('SIGKILL'), ended]) }
}

/** Serves until the test ends. */
export async function listening(listener: RequestListener): Promise<string> {
  const server = createServer(listener)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`
}
