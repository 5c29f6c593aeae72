import { randomUUID } from 'node:crypto'
import type { ClientSession } from 'mongodb'
import { Unreachable } from '../../model/errors.js'
import type { Commit, Row } from '../backend.js'
import { getBlobs, putBlobs } from './blobs.js'
import type { Connection } from './connection.js'
import type { Collections, Recent, StoredItem } from './format.js'

// The server copies the whole head at each commit, so it is kept small: at the very most 64 times this.
const RECENT_BYTES_MAX = 128 << 10
export const PENDING_MAX = 64
export const INLINE_BYTES_MAX = 32 << 10

const ITEM_OVERHEAD_BYTES = 100
/** For those who have read the head and are about to read a spill that it names. */
const SPILL_LINGERS_MS = 60_000

export interface Change {
  revision: number
  rows: Row[]
  items: StoredItem[]
}

/** A commit as the head holds it, and its size. One that is too large is stored as a blob first. */
export async function pack(collections: Collections, commit: Commit): Promise<{ recent: Recent; bytes: number }> {
  const { revision } = commit
  const rows = JSON.stringify(commit.rows)
  const items = commit.items.map(({ shelf, place, note, size, records, body }) => ({
    shelf,
    place,
    note,
    size,
    records,
    body,
  }))
  let bytes = Buffer.byteLength(rows)
  for (const { shelf, note, body } of items)
    bytes += ITEM_OVERHEAD_BYTES + shelf.length + Buffer.byteLength(note) + body.length
  if (bytes <= RECENT_BYTES_MAX) return { recent: { revision, rows, items }, bytes }

  const spelled = items.map(({ body, ...label }) =>
    typeof body === 'string' ? { ...label, body } : { ...label, base64: Buffer.from(body).toString('base64') },
  )
  const blob = { id: randomUUID(), bytes: Buffer.from(`{"rows":${rows},"items":${JSON.stringify(spelled)}}`) }
  await putBlobs(collections, [blob], { spilledBy: revision })
  return { recent: { revision, spill: { id: blob.id, size: blob.bytes.length } }, bytes }
}

export async function unpack(
  { collections, store }: Connection,
  recent: Recent[],
  session: ClientSession,
): Promise<Change[]> {
  const spills = await getBlobs(
    collections,
    recent.flatMap(({ spill }) => spill ?? []),
    session,
  )
  return recent.map(({ revision, rows, items = [], spill }) => {
    if (!spill) return { revision, rows: rows ? JSON.parse(rows) : [], items }
    const bytes = spills.get(spill.id)
    if (!bytes)
      throw new Unreachable(`The store "${store}" moved on while commit ${revision} was being read. Try again.`)
    const spelled: { rows: Row[]; items: (StoredItem & { base64?: string })[] } = JSON.parse(
      Buffer.from(bytes.buffer).toString(),
    )
    return {
      revision,
      rows: spelled.rows,
      items: spelled.items.map(({ base64, ...item }) =>
        base64 === undefined ? item : { ...item, body: Buffer.from(base64, 'base64') },
      ),
    }
  })
}

/** Those of commits that were rolled forward, and of those that lost to them. */
export async function deleteSpills({ blobs }: Collections, applied: number, now: Date): Promise<void> {
  await blobs.deleteMany({ spilledBy: { $lte: applied }, at: { $lt: new Date(now.getTime() - SPILL_LINGERS_MS) } })
}
