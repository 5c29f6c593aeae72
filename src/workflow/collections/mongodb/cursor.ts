import { setImmediate as nextTurn } from 'node:timers/promises'
import { type Document, Long } from 'mongodb'
import type { Connection } from '../../../connectors/mongodb/connection.js'
import { afterName, elementNamed, int32At } from './elements.js'
import type { Link } from './link.js'

const BATCH_BYTES = 1024 * 1024
const BATCH_DOCUMENTS_MAX = 16_384
/** Nothing is known yet of the documents' size. The server also ends a batch at 16 MiB. */
const FIRST_BATCH_DOCUMENTS = 128

/** Some documents as BSON: at least one, and about a megabyte at most. */
export interface Batch {
  bytes: Buffer
  starts: number[]
}

/**
 * The results of a `find` or an `aggregate`, not decoded. The server works on the next batch while the caller has this
 * one. The driver's own cursor costs more for each document, even with `raw`, than all of the decoding.
 */
export async function* batchesOf(link: Link, shared: Connection, command: Document): AsyncGenerator<Batch> {
  const own = await link.toOneRouter(shared)
  const { client, db } = own ?? shared
  const collection: string = command.find ?? command.aggregate
  const session = client.startSession({ causalConsistency: false })
  const stop = new AbortController()
  const signal = AbortSignal.any([stop.signal, link.surroundings.signal])
  const ask = (asked: Document): Promise<Buffer> => {
    const answer = db.command(asked, { session, signal, raw: true }).then(({ cursor }) => cursor as Buffer)
    answer.catch(() => {})
    return answer
  }

  const first = { batchSize: FIRST_BATCH_DOCUMENTS }
  let coming: Promise<Buffer> | undefined = ask({ ...command, ...(command.find ? first : { cursor: first }) })
  let id = 0n
  try {
    while (coming) {
      const bytes: Buffer = await coming
      id = bytes.readBigInt64LE(elementNamed(bytes, 0, 'id')!.value)
      const starts = startsIn(bytes)
      const fitting = Math.floor((0.95 * BATCH_BYTES * starts.length) / bytes.length)
      const batchSize = Math.max(1, Math.min(fitting, BATCH_DOCUMENTS_MAX))
      coming = id === 0n ? undefined : ask({ getMore: Long.fromBigInt(id), collection, batchSize })
      // The request must have left before the caller blocks the thread.
      if (coming) await nextTurn()
      yield* batchesIn(bytes, starts)
    }
  } finally {
    stop.abort()
    await coming?.catch(() => {})
    if (id !== 0n)
      await db.command({ killCursors: collection, cursors: [id] }, { session, timeoutMS: 1000 }).catch(() => {})
    await session.endSession()
    await own?.close()
  }
}

function startsIn(cursor: Buffer): number[] {
  const list = elementNamed(cursor, 0, 'nextBatch') ?? elementNamed(cursor, 0, 'firstBatch')!
  const starts: number[] = []
  for (let at = list.value + 4; cursor[at] !== 0; at += int32At(cursor, at)) {
    at = afterName(cursor, at + 1)
    starts.push(at)
  }
  return starts
}

/** The documents in one answer of the server. */
export function* batchesIn(bytes: Buffer, starts = startsIn(bytes)): Generator<Batch> {
  for (let from = 0, to = 1; from < starts.length; from = to++) {
    while (to < starts.length && (starts[to + 1] ?? bytes.length) - starts[from]! <= BATCH_BYTES) to++
    yield { bytes, starts: starts.slice(from, to) }
  }
}
