import { type ModuleSpec, producedBy } from '../../../model/catalog.js'
import type { Producer, ProducerStatus } from '../../../model/log.js'
import { combine, later } from '../../../model/watermark.js'
import type { Connection } from '../connection.js'
import { appendEntry, type Envelope, ensureLog } from './logs.js'

/** In place of a module's name, for all who write a stream from outside. */
export const OUTSIDE = ''

/** A module's place among the producers of a stream. */
export interface Place {
  stream: string
  status: ProducerStatus
  timed: number
}

/** Makes a module a producer of just its streams, or with no spec of none. Returns the places that it lost. */
export function registerProducer(db: Connection, module: string, spec?: ModuleSpec): Place[] {
  const streams = spec ? producedBy(spec) : []
  const lost = placesOf(db, module).filter(({ stream }) => !streams.includes(stream))
  for (const { stream } of lost) db.run('DELETE FROM producers WHERE stream = ? AND module = ?', stream, module)
  for (const stream of streams) {
    ensureLog(db, stream)
    db.run(
      `INSERT INTO producers (stream, module, status, timed) VALUES (?, ?, 'active', ?) ON CONFLICT DO NOTHING`,
      stream,
      module,
      spec!.outputs.includes(stream),
    )
  }
  return lost
}

export function setStatus(db: Connection, module: string, status: ProducerStatus): void {
  db.run('UPDATE producers SET status = ?2 WHERE module = ?1 AND status <> ?2', module, status)
}

export function setWatermark(db: Connection, module: string, watermark: number | null): void {
  db.run('UPDATE producers SET watermark = ?2 WHERE module = ?1 AND timed AND watermark IS NOT ?2', module, watermark)
}

/** Brings all of a module's outputs up to date with their producers. Returns the entries that this appended. */
export function restampOutputs(db: Connection, module: string): Envelope[] {
  return placesOf(db, module).flatMap(({ stream, timed }) => (timed ? (restamp(db, stream) ?? []) : []))
}

/** Puts a change in a stream's watermark or idleness in its log, so that a replay meets it where a live reader did. */
export function restamp(db: Connection, stream: string): Envelope | undefined {
  const log = ensureLog(db, stream)
  const producers = producersOf(db, stream)
  const standing = combine(producers)
  const watermark = later(log.watermark, standing.watermark)
  // One that has lost its last producer must not hold back those who read it beside other streams.
  const idle = standing.status === 'idle' || producers.length === 0
  if (watermark === log.watermark && idle === (log.idle === 1)) return undefined
  db.run('UPDATE logs SET watermark = ? WHERE id = ?', watermark, log.id)
  // Any entry after an end would have its readers end a second time.
  return log.ended ? undefined : appendEntry(db, stream, idle ? 'idle' : 'watermark')
}

/** Returns the entries that this appended, by stream name. */
export function endProducer(db: Connection, module: string): Envelope[] {
  setStatus(db, module, 'ended')
  return placesOf(db, module).flatMap(({ stream }) => endIfAllEnded(db, stream) ?? [])
}

/** Some modules write the stream, and all of them have ended. */
export function haveAllEnded(db: Connection, stream: string): boolean {
  const modules = producersOf(db, stream).filter(({ module }) => module !== OUTSIDE)
  return modules.length > 0 && modules.every(({ status }) => status === 'ended')
}

export function endIfAllEnded(db: Connection, stream: string): Envelope | undefined {
  return haveAllEnded(db, stream) && !ensureLog(db, stream).ended ? appendEnd(db, stream) : undefined
}

export function appendEnd(db: Connection, stream: string): Envelope {
  db.run(`UPDATE producers SET status = 'ended' WHERE stream = ? AND module = ?`, stream, OUTSIDE)
  return appendEntry(db, stream, 'end')
}

export function placesOf(db: Connection, module: string): Place[] {
  return db.all('SELECT stream, status, timed FROM producers WHERE module = ? ORDER BY stream', module)
}

function producersOf(db: Connection, stream: string): Producer[] {
  return db.all('SELECT module, status, watermark FROM producers WHERE stream = ?', stream)
}
