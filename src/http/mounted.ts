// What it takes to be middleware in a server such as Express.
import type { IncomingMessage, ServerResponse } from 'node:http'
import { Refusal } from './refusal.js'

type Mounted = IncomingMessage & { originalUrl?: string; body?: unknown }

/** The console names its files and the API relative to its own address, which must therefore end in a slash. */
export function redirectsToSlash({ url, originalUrl, method }: Mounted, response: ServerResponse): boolean {
  const [path = '/'] = originalUrl?.split('?') ?? []
  if (method !== 'GET' || url?.split('?')[0] !== '/' || path.endsWith('/')) return false
  response.writeHead(308, { location: `./${path.slice(path.lastIndexOf('/') + 1)}/` }).end()
  return true
}

/** The body again, after middleware before this one has read it. */
export function bodyReadBefore({ body, headers }: Mounted): Buffer {
  // A parser of JSON makes `{}` of it.
  if (headers['content-length'] === '0') return Buffer.alloc(0)
  const way = 'Mount handler() before any middleware that parses bodies.'
  if (body === undefined) throw new Refusal(500, `The server has read the body and not kept it. ${way}`)
  // Whoever read it has also unpacked it.
  delete headers['content-encoding']
  if (Buffer.isBuffer(body) || typeof body === 'string') return Buffer.from(body)
  if (headers['content-type']?.includes('urlencoded')) throw new Refusal(415, `Send application/json. ${way}`)
  const exactly = (_name: string, value: unknown): unknown => {
    if (typeof value !== 'number' || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return value
    throw new Refusal(400, `Nothing was written: the server has rounded a number past 2^53. ${way}`)
  }
  return Buffer.from(JSON.stringify(body, exactly))
}
