import type { RecordWithMeta } from '../../src/client/types.js'
import { connect, HttpError, parse, stringify } from '../../src/remote/index.js'
import { type Query, searchOf } from '../route.js'

const BASE = new URL('.', location.href)

export const pathOf = (...parts: (string | number)[]): string => parts.map(encodeURIComponent).join('/')

export function messageOf(error: unknown): string {
  return error instanceof HttpError ? error.message : 'The host is not answering.'
}

export interface Following {
  filter: string
  last: number
  signal: AbortSignal
  onOpen(): void
}

/** The host that served this page. Any refusal of the token is reported once, to `onRefused`. */
export class Api {
  constructor(
    private readonly token: string,
    private readonly onRefused: (message: string) => void,
  ) {}

  async get<T>(path: string, query: Query = {}, signal?: AbortSignal): Promise<T> {
    return parse(await (await this.request(path + searchOf(query), { signal })).text()) as T
  }

  async send<T>(method: 'POST' | 'DELETE', path: string, body?: object): Promise<T> {
    return parse(await (await this.request(path, { method, body: body && stringify(body) })).text()) as T
  }

  /** Goes on by itself after a break, with the next record. */
  follow(stream: string, { filter, ...rest }: Following): AsyncIterable<RecordWithMeta> {
    const query = filter === '' ? undefined : (parse(filter) as object)
    const client = connect({ url: BASE.href, token: this.token })
    return client.read(stream, { ...rest, filter: query, follow: true, meta: true })
  }

  async request(path: string, init: RequestInit): Promise<Response> {
    const response = await fetch(new URL(path, BASE), { ...init, headers: { authorization: `Bearer ${this.token}` } })
    if (response.ok) return response
    // A proxy answers in its own way.
    const { error = `The host answered ${response.status}.` } = await response.json().catch(() => ({}))
    if (response.status === 401) this.onRefused(error)
    throw new HttpError(response.status, error)
  }
}
