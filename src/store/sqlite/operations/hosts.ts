import type { HostReport } from '../../../model/host.js'
import type { Connection } from '../connection.js'
import { tuning } from '../tuning.js'
import { dropClaim } from './claims.js'
import { dropAbandonedChunks } from './staging.js'

export function heartbeat(db: Connection, host: HostReport, leaseMs: number): { stop: boolean } {
  const now = db.now()
  const { stop } = db.get<{ stop: number }>(
    `INSERT INTO hosts (id, expires_at, report) VALUES (?, ?, ?)
     ON CONFLICT DO UPDATE SET expires_at = excluded.expires_at, report = excluded.report
     RETURNING stop_requested AS stop`,
    host.id,
    Math.ceil(now + leaseMs),
    JSON.stringify(host),
  )!
  const abandoned = db.all<{ id: string }>('SELECT id FROM hosts WHERE expires_at < ?', now - tuning.abandonedMs)
  for (const { id } of abandoned) leave(db, id)
  dropAbandonedChunks(db)
  return { stop: stop === 1 }
}

/** For a restored copy, whose hosts were those of another store. */
export function forgetHosts(db: Connection): void {
  for (const { id } of db.all<{ id: string }>('SELECT id FROM hosts')) leave(db, id)
}

export function requestStop(db: Connection, host: string): void {
  db.run('UPDATE hosts SET stop_requested = 1 WHERE id = ?', host)
}

export function leave(db: Connection, host: string): void {
  const claimed = db.all<{ module: string }>('SELECT module FROM runtimes WHERE host = ?', host)
  for (const { module } of claimed) dropClaim(db, module)
  db.run('DELETE FROM hosts WHERE id = ?', host)
}
