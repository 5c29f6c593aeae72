import type { Lease } from '../../backend.js'
import type { Connection } from '../connection.js'

export function renew(db: Connection, id: string, report: string, leaseMs: number): void {
  db.run(
    `INSERT INTO leases (id, expires_at, report) VALUES (?, ?, ?)
     ON CONFLICT DO UPDATE SET expires_at = excluded.expires_at, report = excluded.report`,
    id,
    Math.ceil(db.now() + leaseMs),
    report,
  )
}

export function leases(db: Connection): Lease[] {
  return db.all('SELECT id, expires_at AS expiresAt, report FROM leases')
}

export function dropLeases(db: Connection, ids: string[]): void {
  for (const id of ids) db.run('DELETE FROM leases WHERE id = ?', id)
}
