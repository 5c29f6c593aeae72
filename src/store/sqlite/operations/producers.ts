import type { Producer, ProducerStatus } from '../../../model/log.js'
import type { Connection } from '../connection.js'
import { appendEntry, type Envelope, ensureLog } from './logs.js'

/** A module's place among the producers of a stream. */
export interface Place {
  stream: string
  status: ProducerStatus
}

/** Makes a module a producer of just these streams. Returns the places that it lost. */
export function registerProducer(db: Connection, module: string, streams: readonly string[]): Place[] {
  const lost = placesOf(db, module).filter(({ stream }) => !streams.includes(stream))
  for (const { stream } of lost) db.run('DELETE FROM producers WHERE stream = ? AND module = ?', stream, module)
  for (const stream of streams) {
    ensureLog(db, stream)
    db.run(
      `INSERT INTO producers (stream, module, status) VALUES (?, ?, 'active') ON CONFLICT DO NOTHING`,
      stream,
      module,
    )
  }
  return lost
}

export function setStatus(db: Connection, module: string, status: ProducerStatus): void {
  db.run('UPDATE producers SET status = ?2 WHERE module = ?1 AND status <> ?2', module, status)
}

export function setWatermark(db: Connection, module: string, watermark: number | null): void {
  const changed = db.all<{ stream: string }>(
    'UPDATE producers SET watermark = ?2 WHERE module = ?1 AND watermark IS NOT ?2 RETURNING stream',
    module,
    watermark,
  )
  for (const { stream } of changed) raiseWatermark(db, stream)
}

/** Brings a stream's watermark up to the lowest of its producers'. It never goes back. */
export function raiseWatermark(db: Connection, stream: string): void {
  const lowest = lowestWatermark(producersOf(db, stream))
  if (lowest === null) return
  db.run('UPDATE logs SET watermark = ?2 WHERE stream = ?1 AND (watermark IS NULL OR watermark < ?2)', stream, lowest)
}

/** Null while one has none. */
export function lowestWatermark(holders: readonly { watermark: number | null }[]): number | null {
  let lowest: number | null = null
  for (const { watermark } of holders) {
    if (watermark === null) return null
    lowest = Math.min(lowest ?? watermark, watermark)
  }
  return lowest
}

/** Returns the ends that this appended, by stream name. */
export function endProducer(db: Connection, module: string): Envelope[] {
  setStatus(db, module, 'ended')
  return placesOf(db, module).flatMap(({ stream }) => endIfAllEnded(db, stream) ?? [])
}

export function endIfAllEnded(db: Connection, stream: string): Envelope | undefined {
  const producers = producersOf(db, stream)
  if (producers.length === 0 || producers.some(({ status }) => status !== 'ended')) return undefined
  return ensureLog(db, stream).ended ? undefined : appendEntry(db, stream, 'end')
}

function placesOf(db: Connection, module: string): Place[] {
  return db.all('SELECT stream, status FROM producers WHERE module = ? ORDER BY stream', module)
}

function producersOf(db: Connection, stream: string): Producer[] {
  return db.all('SELECT module, status, watermark FROM producers WHERE stream = ?', stream)
}
