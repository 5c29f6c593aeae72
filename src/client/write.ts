import { randomUUID } from 'node:crypto'
import { timeReaderFor } from '../define/event-time.js'
import { nameOf } from '../define/stream.js'
import { durationMs } from '../define/time.js'
import type { Stream, StreamRef } from '../define/types.js'
import { linkedCode } from '../host/code/stored.js'
import { loadDefinitions, streamIn } from '../instance/load.js'
import { applySchema } from '../instance/output/schema.js'
import { UsageError, ValueError } from '../model/errors.js'
import { afterRecord, DEFAULT_LATENESS_MS } from '../model/watermark.js'
import { BatchBuilder } from '../records/batch/builder.js'
import type { Origin } from '../records/batch/format.js'
import { isPlainObject } from '../records/record.js'
import type { OutsideWrite, View, WriteResult } from '../store/store.js'
import { headOf, type Session } from './session.js'

const OUTSIDE: Origin = { kind: 'outside' }

/** Writes from outside any module. */
export class Writer {
  /** By bundle and stream. A loaded module stays in memory in any case. */
  private readonly definitions = new Map<string, Promise<Stream | undefined>>()

  constructor(private readonly session: Session) {}

  async write(
    ref: StreamRef,
    records: Iterable<unknown> | AsyncIterable<unknown>,
    idempotencyKey?: string,
  ): Promise<WriteResult> {
    if (
      typeof records !== 'object' ||
      records === null ||
      !(Symbol.iterator in records || Symbol.asyncIterator in records)
    ) {
      throw new UsageError('write takes a list of records. Put a single one in an array.')
    }
    const { store } = this.session
    const stream = nameOf(ref)
    const view = await this.session.view()
    const { schema, time, lateness = DEFAULT_LATENESS_MS } = await this.definitionOf(ref, view)
    const readTime = time === undefined ? undefined : await timeReaderFor(time)
    let watermark = headOf(view, stream).outside?.watermark ?? Number.NEGATIVE_INFINITY
    const latenessMs = durationMs(lateness)
    const write: OutsideWrite = { writer: randomUUID(), stream, batches: [], idempotencyKey }
    const stamp = { producer: null, rank: null, enteredAt: Date.now() }
    let builder = newBuilder()
    let count = 0
    const stage = async (): Promise<void> => {
      const batch = write.batches.push({ count: builder.rows, batch: write.batches.length }) - 1
      await store.stage({ writer: write.writer }, batch, builder.seal(stamp))
      builder = newBuilder()
    }
    const refuse = (error: unknown): never => {
      if (!(error instanceof ValueError)) throw error
      throw new ValueError(
        `The write to "${stream}" was refused at record ${count + 1}, and nothing of it is stored. ${error.message}`,
      )
    }
    const addChecked = (record: unknown): Promise<void> | undefined => {
      if (readTime && isPlainObject(record)) {
        const at = readTime(record, view.now)
        builder.runs.start(builder.rows, OUTSIDE, 0, at, at < watermark)
        watermark = afterRecord(watermark, at, latenessMs, view.now)
      }
      builder.add(record)
      count++
      return builder.full ? stage() : undefined
    }
    const add = (given: unknown): Promise<void> | undefined => {
      try {
        const record = schema ? applySchema(stream, schema, given) : given
        return schema && record instanceof Promise ? record.then(addChecked).catch(refuse) : addChecked(record)
      } catch (error) {
        return refuse(error)
      }
    }
    try {
      if (Symbol.iterator in records) {
        for (const record of records) {
          const waiting = add(record)
          if (waiting) await waiting
        }
      } else for await (const record of records) await add(record)
    } catch (error) {
      if (write.batches.length > 0) await store.write({ writer: write.writer, stream, batches: [] }).catch(() => {})
      throw error
    }
    if (builder.rows > 0) write.batches.push({ count: builder.rows, batch: builder.seal(stamp) })
    if (readTime) write.watermark = Number.isFinite(watermark) ? watermark : null
    const result = await store.write(write)
    this.session.wrote()
    return result
  }

  /** What the catalog says of the stream, under whatever the caller's own definition says. */
  private async definitionOf(ref: StreamRef, { catalog }: View): Promise<Partial<Stream>> {
    const stream = nameOf(ref)
    const { code, hasSchema, time } = catalog.streams.find((each) => each.name === stream) ?? {}
    const given: Partial<Stream> = typeof ref === 'string' ? {} : ref
    if (code === undefined || !((hasSchema && !given.schema) || (time && !given.time))) return given
    const key = `${code} ${stream}`
    if (!this.definitions.has(key)) {
      const loaded = linkedCode(this.session.store, code).then(async (linked) =>
        streamIn(await loadDefinitions(linked), stream),
      )
      loaded.catch(() => this.definitions.delete(key))
      this.definitions.set(key, loaded)
    }
    return { ...(await this.definitions.get(key)), ...given }
  }
}

function newBuilder(): BatchBuilder {
  const builder = new BatchBuilder()
  builder.runs.start(0, OUTSIDE, 0, Number.NaN, false)
  return builder
}
