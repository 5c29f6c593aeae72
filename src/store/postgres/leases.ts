import type { Lease } from '../backend.js'
import type { Database } from './database.js'
import { literal, NOW, textArray } from './sql.js'

export async function renew(db: Database, id: string, report: string, leaseMs: number): Promise<void> {
  await db.write(`
    INSERT INTO leases VALUES (${literal(id)}, ${NOW} + ${Math.ceil(leaseMs)}, ${literal(report)})
    ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at, report = excluded.report`)
}

export async function leases(db: Database): Promise<Lease[]> {
  const rows = await db.read('SELECT id, expires_at, report FROM leases')
  return rows.map(([id, expiresAt, report]) => ({ id: id!, expiresAt: Number(expiresAt), report: report! }))
}

export async function dropLeases(db: Database, ids: string[]): Promise<void> {
  await db.write(`DELETE FROM leases WHERE id = ANY (${textArray(ids)})`)
}
