import { WatershedError } from '../../../model/errors.js'
import { type Entry, weightOf } from '../../../model/log.js'
import type { LogPlace } from '../../store.js'
import type { Connection } from '../connection.js'
import { isDamage } from '../failures.js'
import { findBlob } from './blobs.js'
import { findLog, type Log } from './logs.js'

type EntryRow = Omit<Entry, 'bytes'> & { blob: number | null }

interface EntryEnd {
  nextOffset: number
  storedAt: number
  writtenBytes: number
}

export function read(db: Connection, stream: string, seq: number, bytesMax: number, clears?: number): Entry[] {
  const log = findLog(db, stream)
  const entries: Entry[] = []
  if (!log || log.clears !== (clears ?? log.clears)) return entries
  if (seq < log.firstSeq) {
    throw new WatershedError(
      `Retention has deleted the stream "${stream}" before offset ${log.firstOffset}, and an earlier part was asked for. Start from a later time.`,
    )
  }
  let weight = 0
  for (const { blob, ...envelope } of rowsFrom(db, log.id, seq)) {
    const bytes = blob === null ? new Uint8Array(0) : soundBlob(db, blob)
    if (bytes === undefined) {
      if (entries.length > 0) break
      throw new WatershedError(
        `The batch at offset ${envelope.offset} of the stream "${stream}" is damaged: its pages cannot be read. Restore the store from a backup.`,
      )
    }
    const entry = { ...envelope, bytes }
    entries.push(entry)
    weight += weightOf(entry)
    if (weight >= bytesMax) break
  }
  return entries
}

function soundBlob(db: Connection, id: number): Uint8Array | undefined {
  try {
    return findBlob(db, id)
  } catch (error) {
    if (isDamage(error)) return undefined
    throw error
  }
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

/** Offsets, times and sizes only rise along a log, so a binary search saves indexes that every commit would pay for. */
export function locate(db: Connection, stream: string, place: LogPlace): number {
  const log = findLog(db, stream)
  if (!log || isTrimmed(log, place)) return 0
  let [low, high] = [log.firstSeq, log.seq]
  while (low < high) {
    const middle = Math.floor((low + high) / 2)
    const entry = db.get<EntryEnd>(
      `SELECT first_offset + count AS nextOffset, stored_at AS storedAt, bytes_before + size AS writtenBytes
       FROM entries WHERE log = ? AND seq = ?`,
      log.id,
      middle,
    )!
    if (reaches(entry, log, place)) high = middle
    else low = middle + 1
  }
  return low
}

function isTrimmed({ firstOffset, trimmedAt }: Log, place: LogPlace): boolean {
  if ('offset' in place) return place.offset < firstOffset
  return 'storedAt' in place && trimmedAt !== null && place.storedAt <= trimmedAt
}

function reaches(entry: EntryEnd, log: Log, place: LogPlace): boolean {
  if ('offset' in place) return entry.nextOffset > place.offset
  if ('storedAt' in place) return entry.storedAt >= place.storedAt
  return log.writtenBytes - entry.writtenBytes < place.lastBytes
}
