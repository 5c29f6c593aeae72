import type { Connection } from '../connection.js'

export interface StoredBytes {
  blob: number
  size: number
}

export function putBlob(db: Connection, bytes: Uint8Array): number {
  return db.run('INSERT INTO blobs (bytes) VALUES (?)', bytes).lastInsertRowid
}

/** The bytes own their whole buffer. */
export function getBlob(db: Connection, id: number): Uint8Array {
  return findBlob(db, id)!
}

export function findBlob(db: Connection, id: number): Uint8Array | undefined {
  return db.get<{ bytes: Uint8Array }>('SELECT bytes FROM blobs WHERE id = ?', id)?.bytes
}

export function dropBlob(db: Connection, id: number): void {
  db.run('DELETE FROM blobs WHERE id = ?', id)
}
