import type { OutsideWrite, WriteResult } from '../../store.js'
import type { Connection } from '../connection.js'
import { appendEntry, findLog } from './logs.js'
import { bodyOf, dropAbandonedChunks, dropWriterChunks } from './staging.js'

export function write(db: Connection, request: OutsideWrite): WriteResult {
  const result = earlierResultOf(db, request) ?? appendBatches(db, request)
  dropWriterChunks(db, request.writer)
  dropAbandonedChunks(db)
  return result
}

export function end(db: Connection, stream: string, seq: number): void {
  const log = findLog(db, stream)
  if ((log?.seq ?? 0) === seq && !log?.ended) appendEntry(db, stream, 'end')
}

function earlierResultOf(db: Connection, { stream, idempotencyKey }: OutsideWrite): WriteResult | undefined {
  if (idempotencyKey === undefined) return undefined
  const first = db.get<{ offset: number; count: number }>(
    'SELECT first_offset AS offset, count FROM write_keys WHERE stream = ? AND key = ?',
    stream,
    idempotencyKey,
  )
  return first && { ...first, repeated: true }
}

function appendBatches(db: Connection, { stream, writer, batches, idempotencyKey }: OutsideWrite): WriteResult {
  const offset = findLog(db, stream)?.offset ?? 0
  let count = 0
  for (const batch of batches) {
    appendEntry(db, stream, 'records', batch.count, bodyOf(db, { writer }, batch.batch))
    count += batch.count
  }
  // A write that was given up must not use up its key.
  if (idempotencyKey !== undefined && batches.length > 0) {
    db.run(
      'INSERT INTO write_keys (stream, key, first_offset, count, stored_at) VALUES (?, ?, ?, ?, ?)',
      stream,
      idempotencyKey,
      offset,
      count,
      Date.now(),
    )
  }
  return { offset, count, repeated: false }
}
