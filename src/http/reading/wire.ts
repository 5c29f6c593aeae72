import type { ServerResponse } from 'node:http'
import { setImmediate } from 'node:timers/promises'
import { withMeta } from '../../client/read.js'
import type { Found } from '../../client/scan.js'
import type { Entry } from '../../model/log.js'
import { stringify } from '../../records/text.js'
import type { Refusal } from '../refusal.js'
import { EVENTS_TYPE, NDJSON_TYPE } from '../route.js'

const CHUNK_LENGTH = 64 * 1024
/** Proxies close a connection that is silent for long. */
const KEEP_ALIVE_MS = 15_000

export interface Form {
  events: boolean
  meta: boolean
  /** How often the stream has been emptied. */
  clears: number
  producerOf(producer: string | null): string | null
}

/** Live readers share entries, and mostly want all of each in the same form. */
const texts = new WeakMap<Entry, Map<string, string>>()

/** An offset alone would name another record once the stream has been emptied. */
export function eventIdOf(offset: number, clears: number): string {
  return clears === 0 ? String(offset) : `${offset}.${clears}`
}

/** Sends records to one reader, no faster than it takes them. */
export class Wire {
  private keepAlive: NodeJS.Timeout | undefined

  constructor(
    private readonly response: ServerResponse,
    readonly form: Form,
    private readonly signal: AbortSignal,
  ) {}

  /** Until then, a failure can still have its own status. */
  begin(): void {
    const { response, form } = this
    if (response.headersSent) return
    const type = `${form.events ? EVENTS_TYPE : NDJSON_TYPE}; charset=utf-8`
    // The last two keep proxies and compressing middleware from holding records back.
    response.writeHead(200, {
      'content-type': type,
      'cache-control': 'no-store, no-transform',
      'x-accel-buffering': 'no',
    })
    response.flushHeaders()
    if (form.events)
      this.keepAlive = setInterval(() => response.writableNeedDrain || response.write(':\n'), KEEP_ALIVE_MS)
  }

  async send(found: Found): Promise<void> {
    const { entry, batch, rows } = found
    const { events, meta, clears, producerOf } = this.form
    const producer = meta ? producerOf(batch.stamp.producer) : null
    const kind = rows.length === entry.count ? `${events} ${meta} ${producer}` : undefined
    const known = kind && texts.get(entry)?.get(kind)
    if (known) return this.write(known)
    const read = batch.records()
    let [text, isWhole] = ['', true]
    for (const row of rows) {
      const json = stringify(meta ? { ...withMeta(found, row, read(row)), producer } : read(row))
      text += events ? `id: ${eventIdOf(entry.offset + row, clears)}\ndata: ${json}\n\n` : `${json}\n`
      if (text.length < CHUNK_LENGTH) continue
      await this.write(text)
      await setImmediate()
      ;[text, isWhole] = ['', false]
    }
    if (kind && isWhole) texts.set(entry, (texts.get(entry) ?? new Map()).set(kind, text))
    await this.write(text)
  }

  end(): void {
    this.begin()
    clearInterval(this.keepAlive)
    this.response.end()
  }

  /** NDJSON has no place for an error, so the answer is cut off, which no client takes for its end. */
  fail({ message, status }: Pick<Refusal, 'message' | 'status'>): void {
    const { response } = this
    clearInterval(this.keepAlive)
    if (!this.form.events || response.writableNeedDrain) response.destroy()
    else response.end(`event: error\ndata: ${JSON.stringify({ error: message, status })}\n\n`)
  }

  private async write(text: string): Promise<void> {
    const { response, signal } = this
    signal.throwIfAborted()
    this.begin()
    if (text === '' || response.write(text)) return
    await new Promise<void>((resolve) => {
      const resume = (): void => {
        response.off('drain', resume)
        signal.removeEventListener('abort', resume)
        resolve()
      }
      response.on('drain', resume)
      signal.addEventListener('abort', resume)
    })
    signal.throwIfAborted()
  }
}
