import type { Connection } from '../connection.js'
import { tuning } from '../tuning.js'
import { findLog } from './logs.js'
import { catalogVersionOf } from './view.js'

export function trim(db: Connection, stream: string, seq: number, catalogVersion: number): boolean {
  const log = findLog(db, stream)
  if (!log || catalogVersionOf(db) !== catalogVersion) return false
  const oldest = db.all<{ count: number; size: number; storedAt: number }>(
    'SELECT count, size, stored_at AS storedAt FROM entries WHERE log = ? AND seq < ? ORDER BY seq LIMIT ?',
    log.id,
    seq,
    tuning.upkeepRowsMax,
  )
  if (oldest.length === 0) return false
  let { firstSeq, firstOffset, trimmedAt } = log
  let bytes = 0
  for (const { count, size, storedAt } of oldest) {
    firstSeq++
    firstOffset += count
    bytes += size
    if (count > 0) trimmedAt = storedAt
    if (bytes >= tuning.upkeepBytesMax) break
  }
  db.run('DELETE FROM entries WHERE log = ? AND seq < ?', log.id, firstSeq)
  db.run(
    `UPDATE logs SET first_seq = ?1, first_offset = ?2, trimmed_at = ?3,
       bytes = bytes - ?4, trimmed_bytes = trimmed_bytes + ?4
     WHERE id = ?5`,
    firstSeq,
    firstOffset,
    trimmedAt,
    bytes,
    log.id,
  )
  return firstSeq < Math.min(seq, log.seq)
}
