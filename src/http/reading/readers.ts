import { scanFrom } from '../../client/read.js'
import { Scan } from '../../client/scan.js'
import type { Session } from '../../client/session.js'
import { type LogReader, sharedReaderOf } from '../../client/shared-reads.js'
import { Unreachable, UsageError, WatershedError } from '../../model/errors.js'
import type { View } from '../../store/store.js'
import { headOf } from '../../store/view.js'
import { Refusal, refusalFor } from '../refusal.js'
import type { Call } from '../route.js'
import { producerNamer, refuseUnreadable } from '../visible.js'
import { Sieves } from './sieves.js'
import { eventIdOf, Wire } from './wire.js'

/** What a reader that has stalled holds on to, unless one batch is larger. */
const READ_BYTES_MAX = 256 * 1024
const READERS_MAX = 5000
const STOPPING = new Refusal(503, 'The host is stopping.')

export interface Reading {
  stream: string
  filter: string | undefined
  from: string | undefined
  last: number | undefined
  limit: number | undefined
  /** The last record that the reader has had. */
  after: { offset: number; clears: number } | undefined
  follow: boolean
  meta: boolean
  events: boolean
}

/** All who are reading streams from one server. */
export class Readers {
  private readonly open = new Set<AbortController>()
  private readonly sieves = new Sieves()
  private readonly store: LogReader

  constructor(private readonly session: Session) {
    this.store = sharedReaderOf(session.store, READ_BYTES_MAX)
  }

  get count(): number {
    return this.open.size
  }

  async serve(call: Call, reading: Reading): Promise<void> {
    const { reply } = call
    if (this.open.size >= READERS_MAX)
      throw new Refusal(429, `This host serves ${READERS_MAX} readers at once. Try another.`, { retryAfterSeconds: 5 })
    const over = new AbortController()
    reply.raw.once('close', () => over.abort())
    if (reply.raw.destroyed) return void reply.hijack()
    const { events, meta } = reading
    const wire = new Wire(reply.raw, { events, meta, clears: 0, producerOf: () => null }, over.signal)
    this.open.add(over)
    try {
      await this.send(call, reading, wire, over.signal)
      over.signal.throwIfAborted()
      wire.end()
    } catch (error) {
      const refusal = over.signal.aborted || this.session.closed ? STOPPING : refusalOfRead(error)
      if (!reply.raw.headersSent) throw refusal
      wire.fail(refusal)
    } finally {
      this.open.delete(over)
    }
    reply.hijack()
  }

  async close(): Promise<void> {
    for (const reader of this.open) reader.abort()
    await this.sieves.close()
  }

  private async send(
    { gate, access, view, reply }: Call,
    reading: Reading,
    wire: Wire,
    signal: AbortSignal,
  ): Promise<void> {
    const { stream, follow } = reading
    let checked: View['catalog'] | undefined
    const heed = (latest: View): void => {
      const sight = { view: latest, access: gate.accessIn(latest, access.token.hash) }
      if (latest.catalog === checked) return
      checked = latest.catalog
      refuseUnreadable(sight, stream, !follow)
      wire.form.producerOf = producerNamer(sight)
    }
    heed(view)
    const scan = await this.scanOf(view, reading)
    wire.form.clears = headOf(view, stream).clears ?? 0
    // A client that is cut off before its first record can go on from here.
    reply.header('watershed-after', eventIdOf(scan.offset - 1, wire.form.clears))
    for (const [name, value] of Object.entries(reply.getHeaders())) reply.raw.setHeader(name, value!)
    let left = reading.limit ?? Number.POSITIVE_INFINITY
    if (left === 0) return
    for await (const latest of follow ? this.session.views(signal, Number.POSITIVE_INFINITY) : [view]) {
      heed(latest)
      for await (const found of scan.upTo(headOf(latest, stream), signal)) {
        await wire.send(found.rows.length > left ? { ...found, rows: found.rows.slice(0, left) } : found)
        left -= found.rows.length
        if (left <= 0) return
        // A long history must not outlast its reader's token.
        heed(await gate.recent())
      }
      scan.mayStartLater = false
      wire.begin()
    }
  }

  private async scanOf(view: View, { stream, filter, from, last, after }: Reading): Promise<Scan> {
    const sieve = filter === undefined ? undefined : await this.sieves.of(filter)
    if (after === undefined) return scanFrom(this.store, view, stream, { from, last }, sieve)
    const head = headOf(view, stream)
    if (after.clears !== (head.clears ?? 0) || after.offset >= head.offset)
      throw new Refusal(410, `The stream "${stream}" has been emptied since that record. Read it again from the start.`)
    if (after.offset + 1 < head.firstOffset)
      throw new Refusal(
        410,
        `Retention has deleted "${stream}" up to offset ${head.firstOffset - 1}. Read it again from the start.`,
      )
    return new Scan(this.store, stream, after.offset + 1, sieve)
  }
}

/** What a scan has to say of itself is that its records are gone. */
function refusalOfRead(error: unknown): Refusal {
  const isGone = error instanceof WatershedError && !(error instanceof UsageError || error instanceof Unreachable)
  return isGone ? new Refusal(410, error.message) : refusalFor(error)
}
