import { WatershedError } from '../../../model/errors.js'
import type { Fence } from '../../../model/step.js'
import type { OutsideWriter } from '../../store.js'
import type { Connection } from '../connection.js'
import { tuning } from '../tuning.js'
import { dropBlob, putBlob, type StoredBytes } from './blobs.js'

type Owner = Fence | OutsideWriter

const OUTSIDE_RANK = -1

function keyOf(owner: Owner): [owner: string, rank: number] {
  return 'writer' in owner ? [owner.writer, OUTSIDE_RANK] : [owner.module, owner.rank]
}

/** A chunk staged again replaces the first. One under a lapsed fence is not kept: its step will be refused. */
export function stage(db: Connection, owner: Owner, chunk: number, bytes: Uint8Array): void {
  if (!('writer' in owner) && !isCurrent(db, owner)) return
  const earlier = takeChunk(db, owner, chunk)
  if (earlier) dropBlob(db, earlier.blob)
  db.run(
    'INSERT INTO staged (owner, rank, chunk, staged_at, size, blob) VALUES (?, ?, ?, ?, ?, ?)',
    ...keyOf(owner),
    chunk,
    db.now(),
    bytes.length,
    putBlob(db, bytes),
  )
}

/** The stored bytes for an entry: a batch stored now, or a staged chunk, which is handed on without a copy. */
export function bodyOf(db: Connection, owner: Owner, batch: Uint8Array | number): StoredBytes {
  if (typeof batch !== 'number') return { blob: putBlob(db, batch), size: batch.length }
  const body = takeChunk(db, owner, batch)
  if (body) return body
  const who = 'writer' in owner ? 'A write' : `A step of module "${owner.module}"`
  throw new WatershedError(`${who} names chunk ${batch}, which is not staged. Nothing was stored; stage it again.`)
}

export function dropChunksOf(db: Connection, owner: Owner): void {
  dropChunks(db, 'owner = ? AND rank = ?', ...keyOf(owner))
}

export function dropModuleChunks(db: Connection, module: string): void {
  dropChunks(db, 'owner = ? AND rank <> ?', module, OUTSIDE_RANK)
}

export function dropAbandonedChunks(db: Connection): void {
  const silent = db.all<{ owner: string }>(
    'SELECT owner FROM staged WHERE rank = ? GROUP BY owner HAVING max(staged_at) < ?',
    OUTSIDE_RANK,
    db.now() - tuning.abandonedMs,
  )
  for (const { owner } of silent) dropChunksOf(db, { writer: owner })
}

function isCurrent(db: Connection, { module, epoch }: Fence): boolean {
  return db.get('SELECT 1 FROM runtimes WHERE module = ? AND epoch = ? AND epoch > 0', module, epoch) !== undefined
}

function takeChunk(db: Connection, owner: Owner, chunk: number): StoredBytes | undefined {
  return db.get(
    'DELETE FROM staged WHERE owner = ? AND rank = ? AND chunk = ? RETURNING blob, size',
    ...keyOf(owner),
    chunk,
  )
}

function dropChunks(db: Connection, condition: string, owner: string, rank: number): void {
  const dropped = db.all<{ blob: number }>(`DELETE FROM staged WHERE ${condition} RETURNING blob`, owner, rank)
  for (const { blob } of dropped) dropBlob(db, blob)
}
