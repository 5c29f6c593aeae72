import { dirname } from 'node:path'
import { WatershedError } from '../../../model/errors.js'
import type { Blob } from '../../backend.js'
import type { Connection } from '../connection.js'
import { isDamage } from '../failures.js'

export function putBlob(db: Connection, bytes: Uint8Array): number {
  return db.run('INSERT INTO blobs (bytes) VALUES (?)', bytes).lastInsertRowid
}

/** Undefined if it is lost or its pages cannot be read. The bytes own their whole buffer. */
export function soundBlob(db: Connection, id: number): Uint8Array | undefined {
  try {
    return db.get<{ bytes: Uint8Array }>('SELECT bytes FROM blobs WHERE id = ?', id)?.bytes
  } catch (error) {
    if (isDamage(error)) return undefined
    throw error
  }
}

export function upload(db: Connection, owner: string, blobs: Blob[]): void {
  for (const { id, bytes } of blobs) {
    if (db.run('UPDATE loose SET uploaded_at = ? WHERE id = ?', db.now(), id).changes > 0) continue
    const sql = 'INSERT INTO loose (id, owner, uploaded_at, blob) VALUES (?, ?, ?, ?)'
    db.run(sql, id, owner, db.now(), putBlob(db, bytes))
  }
}

/** Ends a blob's time as a loose one, and gives its number. */
export function takeLoose(db: Connection, id: string): number {
  const taken = db.get<{ blob: number }>('DELETE FROM loose WHERE id = ? RETURNING blob', id)
  if (taken) return taken.blob
  throw new WatershedError(
    `The store "${dirname(db.file)}" no longer has data that was sent ahead of this write. Nothing was written; try again.`,
  )
}

export function looseOwners(db: Connection): { owner: string; uploadedAt: number }[] {
  return db.all('SELECT owner, max(uploaded_at) AS uploadedAt FROM loose GROUP BY owner')
}

export function dropLoose(db: Connection, owner: string, ids?: string[]): void {
  const dropped = db.all<{ blob: number }>(
    'DELETE FROM loose WHERE owner = ? AND (? OR id IN (SELECT value FROM json_each(?))) RETURNING blob',
    owner,
    Number(ids === undefined),
    JSON.stringify(ids ?? []),
  )
  for (const { blob } of dropped) db.run('DELETE FROM blobs WHERE id = ?', blob)
}
