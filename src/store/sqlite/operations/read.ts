import { type Entry, weightOf } from '../../../model/log.js'
import type { Connection } from '../connection.js'
import { getBlob } from './blobs.js'
import { findLog } from './logs.js'

type EntryRow = Omit<Entry, 'bytes'> & { blob: number | null }

export function read(db: Connection, stream: string, seq: number, bytesMax: number): Entry[] {
  const log = findLog(db, stream)
  const entries: Entry[] = []
  if (!log) return entries
  let weight = 0
  for (const { blob, ...envelope } of rowsFrom(db, log.id, seq)) {
    const entry = { ...envelope, bytes: blob === null ? new Uint8Array(0) : getBlob(db, blob) }
    entries.push(entry)
    weight += weightOf(entry)
    if (weight >= bytesMax) break
  }
  return entries
}

function* rowsFrom(db: Connection, log: number, seq: number): Generator<EntryRow> {
  for (let next = seq; ; ) {
    const rows = db.all<EntryRow>(
      `SELECT seq, first_offset AS offset, count, kind, stored_at AS storedAt, watermark, blob
       FROM entries WHERE log = ? AND seq >= ? ORDER BY seq LIMIT 32`,
      log,
      next,
    )
    if (rows.length === 0) return
    yield* rows
    next = rows.at(-1)!.seq + 1
  }
}

/** Offsets and times only rise along a log, so a binary search saves two indexes that every commit would pay for. */
export function locate(db: Connection, stream: string, place: { offset: number } | { storedAt: number }): number {
  const log = findLog(db, stream)
  if (!log) return 0
  let [low, high] = [log.firstSeq, log.seq]
  while (low < high) {
    const middle = Math.floor((low + high) / 2)
    const { nextOffset, storedAt } = db.get<{ nextOffset: number; storedAt: number }>(
      'SELECT first_offset + count AS nextOffset, stored_at AS storedAt FROM entries WHERE log = ? AND seq = ?',
      log.id,
      middle,
    )!
    const reached = 'offset' in place ? nextOffset > place.offset : storedAt >= place.storedAt
    if (reached) high = middle
    else low = middle + 1
  }
  return low
}
