import type { Entry, EntryKind } from '../../../model/log.js'
import type { Connection } from '../connection.js'
import type { StoredBytes } from './blobs.js'

export type Envelope = Omit<Entry, 'bytes'> & { stream: string }

export interface Log {
  id: number
  firstSeq: number
  firstOffset: number
  /** When the newest record that has been trimmed was stored. */
  trimmedAt: number | null
  /** Trimmed ones included. */
  writtenBytes: number
  seq: number
  offset: number
  clears: number
  ended: number
  idle: number
  storedAt: number | null
  watermark: number | null
}

/** Every stream is one log, its part 0. */
export function findLog(db: Connection, stream: string): Log | undefined {
  return db.get<Log>(
    `SELECT id, first_seq AS firstSeq, first_offset AS firstOffset, trimmed_at AS trimmedAt,
       trimmed_bytes + bytes AS writtenBytes, next_seq AS seq, next_offset AS offset, clears, ended, idle, stored_at AS storedAt, watermark
     FROM logs WHERE stream = ? AND part = 0`,
    stream,
  )
}

export function ensureLog(db: Connection, stream: string): Log {
  const log = findLog(db, stream)
  if (log) return log
  db.run('INSERT INTO logs (stream) VALUES (?)', stream)
  return findLog(db, stream)!
}

export function appendEntry(db: Connection, stream: string, kind: EntryKind, count = 0, body?: StoredBytes): Envelope {
  const { id, seq, offset, watermark, writtenBytes, storedAt: previousAt } = ensureLog(db, stream)
  const storedAt = Math.max(db.now(), previousAt ?? 0)
  const size = body?.size ?? 0
  db.run(
    `INSERT INTO entries (log, seq, first_offset, count, kind, stored_at, watermark, bytes_before, size, blob)
     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
    id,
    seq,
    offset,
    count,
    kind,
    storedAt,
    watermark,
    writtenBytes,
    size,
    body?.blob ?? null,
  )
  db.run(
    'UPDATE logs SET next_seq = ?, next_offset = ?, bytes = bytes + ?, ended = ?, idle = ?, stored_at = ? WHERE id = ?',
    seq + 1,
    offset + count,
    size,
    kind === 'end',
    kind === 'idle',
    storedAt,
    id,
  )
  return { stream, seq, offset, count, kind, storedAt, watermark }
}

/** Also forgets the stream's idempotency keys, since the writes that they stood for are gone. */
export function clearLog(db: Connection, stream: string): void {
  const log = findLog(db, stream)
  if (!log) return
  db.run('DELETE FROM entries WHERE log = ?', log.id)
  db.run('DELETE FROM write_keys WHERE stream = ?', stream)
  db.run("DELETE FROM producers WHERE stream = ? AND module = ''", stream)
  db.run('REPLACE INTO logs (id, stream, clears) VALUES (?, ?, ?)', log.id, stream, log.clears + 1)
}
