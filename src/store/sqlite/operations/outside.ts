import type { OutsideWrite, WriteResult } from '../../store.js'
import type { Connection } from '../connection.js'
import { appendEntry, ensureLog, findLog } from './logs.js'
import { appendEnd, haveAllEnded, OUTSIDE, restamp } from './producers.js'
import { wakeReaders } from './readers.js'
import { bodyOf, dropAbandonedChunks, dropChunksOf } from './staging.js'

export function write(db: Connection, request: OutsideWrite): WriteResult {
  const result = earlierResultOf(db, request) ?? appendBatches(db, request)
  dropChunksOf(db, request)
  dropAbandonedChunks(db)
  return result
}

export function end(db: Connection, stream: string, seq: number): void {
  const log = findLog(db, stream)
  if ((log?.seq ?? 0) === seq && !log?.ended) appendEnd(db, stream)
}

export function idle(db: Connection, stream: string, setAt: number | null, watermark: number | null): void {
  const known = db.get<{ setAt: number }>(
    'SELECT set_at AS setAt FROM producers WHERE stream = ? AND module = ?',
    stream,
    OUTSIDE,
  )
  if ((known?.setAt ?? null) === setAt) setOutside(db, stream, 'idle', watermark)
}

function setOutside(db: Connection, stream: string, status: 'active' | 'idle', watermark: number | null): void {
  db.run(
    `INSERT INTO producers (stream, module, status, watermark, timed, wrote_at, set_at) VALUES (?1, ?2, ?3, ?4, 1, ?5, ?5)
     ON CONFLICT DO UPDATE SET status = ?3, watermark = coalesce(max(watermark, ?4), watermark, ?4),
       wrote_at = iif(?3 = 'active', ?5, wrote_at), set_at = max(?5, set_at + 1)`,
    stream,
    OUTSIDE,
    status,
    watermark,
    db.now(),
  )
  restamp(db, stream)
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

function appendBatches(
  db: Connection,
  { stream, writer, batches, idempotencyKey, watermark }: OutsideWrite,
): WriteResult {
  const offset = ensureLog(db, stream).offset
  let count = 0
  for (const batch of batches) {
    appendEntry(db, stream, 'records', batch.count, bodyOf(db, { writer }, batch.batch))
    count += batch.count
  }
  if (batches.length > 0) wakeReaders(db, stream)
  if (watermark !== undefined) setOutside(db, stream, 'active', watermark)
  // The end of its modules no longer stands, and nothing else would tell readers not to wait for them.
  else if (batches.length > 0 && haveAllEnded(db, stream)) appendEntry(db, stream, 'idle')
  // A write that was given up must not use up its key.
  if (idempotencyKey !== undefined && batches.length > 0) {
    db.run(
      'INSERT INTO write_keys (stream, key, first_offset, count, stored_at) VALUES (?, ?, ?, ?, ?)',
      stream,
      idempotencyKey,
      offset,
      count,
      db.now(),
    )
  }
  return { offset, count, repeated: false }
}
