import type { AnyBulkWriteOperation, Collection, Document } from 'mongodb'
import { ROLL_MS_MAX } from './format.js'

// Each message must be answered well within the socket's limit on silence.
const MESSAGE_WRITES_MAX = 500
const MESSAGE_BYTES_MAX = 8 << 20

/**
 * Writes in messages of a bounded size. Each write names one `_id`: a write to many documents may miss those that are
 * moving between shards.
 */
export async function writeEach<Stored extends Document, Value>(
  collection: Collection<Stored>,
  values: Value[],
  writeOf: (value: Value) => AnyBulkWriteOperation<Stored>,
  bytesOf: (value: Value) => number = () => 0,
): Promise<void> {
  for (let next = 0; next < values.length; ) {
    const writes: AnyBulkWriteOperation<Stored>[] = []
    for (
      let bytes = 0;
      next < values.length && writes.length < MESSAGE_WRITES_MAX && bytes < MESSAGE_BYTES_MAX;
      next++
    ) {
      writes.push(writeOf(values[next]!))
      bytes += bytesOf(values[next]!)
    }
    await collection.bulkWrite(writes, { ordered: false, maxTimeMS: 60_000 })
  }
}

/**
 * Stores a document, unless one of its revision or a later one is there. Fails if the head was read too long ago, since
 * the mark that would have stopped it may be gone.
 */
export function putUnlessNewer(document: { _id: string; revision: number }, readAt: Date) {
  const newest = { $cond: [{ $gte: ['$revision', document.revision] }, '$$ROOT', { $literal: document }] }
  const isOnTime = { $lt: ['$$NOW', new Date(readAt.getTime() + ROLL_MS_MAX)] }
  // A pipeline has no way to throw, but it refuses to replace a document with a string.
  const update = [{ $replaceWith: { $cond: [isOnTime, newest, '$_id'] } }]
  return { updateOne: { filter: { _id: document._id }, update, upsert: true } }
}
