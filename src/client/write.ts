import { randomUUID } from 'node:crypto'
import { nameOf } from '../define/stream.js'
import type { Stream, StreamRef } from '../define/types.js'
import { linkedCode } from '../host/code/stored.js'
import { loadSchema } from '../instance/load.js'
import { applySchema } from '../instance/output/schema.js'
import { UsageError, ValueError } from '../model/errors.js'
import { BatchBuilder } from '../records/batch/builder.js'
import type { Origin } from '../records/batch/format.js'
import type { OutsideWrite, WriteResult } from '../store/store.js'
import type { Session } from './session.js'

const OUTSIDE: Origin = { kind: 'outside' }

/** Writes from outside any module. */
export class Writer {
  /** By bundle and stream. A loaded module stays in memory in any case. */
  private readonly schemas = new Map<string, Promise<Stream['schema']>>()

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
    const schema = await this.schemaOf(ref)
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
    const result = await store.write(write)
    this.session.wrote()
    return result
  }

  private async schemaOf(ref: StreamRef): Promise<Stream['schema']> {
    const stream = nameOf(ref)
    const { catalog } = await this.session.view()
    const code = catalog.streams.find((each) => each.name === stream)?.code
    if (typeof ref !== 'string' && ref.schema) return ref.schema
    if (code === undefined) return undefined
    const key = `${code} ${stream}`
    if (!this.schemas.has(key)) {
      const schema = linkedCode(this.session.store, code).then((linked) => loadSchema(linked, stream))
      schema.catch(() => this.schemas.delete(key))
      this.schemas.set(key, schema)
    }
    return this.schemas.get(key)
  }
}

function newBuilder(): BatchBuilder {
  const builder = new BatchBuilder()
  builder.runs.start(0, OUTSIDE, 0, Number.NaN, false)
  return builder
}
