import type { ClientSession } from 'mongodb'
import { LOOK_BACK_MAX, type Look } from '../backend.js'
import { putUnlessNewer, writeEach } from './bulk.js'
import { type Connection, readingIn } from './connection.js'
import { type Collections, MARK_MS, PIECE_BYTES, type RowDocument } from './format.js'
import { type Head, type HeadView, recentAfter } from './head.js'
import { type Change, unpack } from './recent.js'

const FORGET_MAX = 1000

type Rows = Map<string, string | null>

/** No key has a NUL. */
const partIdOf = (key: string, revision: number, index: number): string => `${key}\0${revision}\0${index}`

export async function lookSince(connection: Connection, head: Head, since: number): Promise<Omit<Look, 'hasTurn'>> {
  const after = (revision: number | '$applied') => recentAfter(revision, { rows: '$$this.rows' })
  const lookOf = async (view: HeadView, whole: boolean, rows: Rows, session: ClientSession) => {
    for (const change of await unpack(connection, view.recent, session)) {
      if (whole || change.revision > since) for (const [key, value] of change.rows) rows.set(key, value)
    }
    const changed = [...rows].filter(([, value]) => !whole || value !== null)
    return { now: view.now.getTime(), revision: view.revision, whole, rows: changed }
  }

  // This read also tells the client the cluster's time, without which a router might choose an old snapshot.
  const near = await connection.inSession('causal', async (session) => {
    const view = await head.read(after(since), session)
    return view.revision - since === view.recent.length ? lookOf(view, since === 0, new Map(), session) : undefined
  })
  if (near) return near

  return connection.inSession('snapshot', async (session) => {
    const view = await head.read(after('$applied'), session)
    const whole = since === 0 || since > view.revision || view.revision - since > LOOK_BACK_MAX
    const filter = whole ? { deletedAt: { $exists: false } } : { revision: { $gt: since } }
    const documents = await connection.collections.ledger
      .find(filter, { ...readingIn(session), batchSize: 100_000 })
      .toArray()
    return lookOf(view, whole, rowsOf(documents, view.applied), session)
  })
}

/** Rows from after `applied` may be half written, and are in the head anyway. */
function rowsOf(documents: RowDocument[], applied: number): Rows {
  const partsById = new Map(documents.flatMap(({ _id, bytes }) => (bytes ? [[_id, bytes]] : [])))
  const rows: Rows = new Map()
  for (const { _id, revision, value, parts, partOf } of documents) {
    if (partOf !== undefined || revision > applied) continue
    const partAt = (_: unknown, index: number): Uint8Array => partsById.get(partIdOf(_id, revision, index))!
    rows.set(_id, parts ? Buffer.concat(Array.from({ length: parts }, partAt)).toString() : (value ?? null))
  }
  return rows
}

export function putRows({ ledger }: Collections, changes: Change[], readAt: Date): Promise<void> {
  const latest = new Map(
    changes.flatMap(({ revision, rows }) => rows.map(([key, value]) => [key, { revision, value }])),
  )
  const documents = [...latest].flatMap(([_id, { revision, value }]): RowDocument[] => {
    if (value === null) return [{ _id, revision, deletedAt: readAt }]
    if (value.length <= PIECE_BYTES) return [{ _id, revision, value }]
    const bytes = Buffer.from(value)
    const parts = Array.from({ length: Math.ceil(bytes.length / PIECE_BYTES) }, (_, index) => ({
      _id: partIdOf(_id, revision, index),
      revision,
      partOf: _id,
      bytes: bytes.subarray(index * PIECE_BYTES, (index + 1) * PIECE_BYTES),
    }))
    return [...parts, { _id, revision, parts: parts.length }]
  })
  return writeEach(
    ledger,
    documents,
    (document) => putUnlessNewer(document, readAt),
    ({ value, bytes }) => (value ?? bytes)?.length ?? 0,
  )
}

/** Deletes old marks of deleted rows, and the parts of values that have been replaced. True if more may be left. */
export async function forgetRows({ ledger }: Collections, { applied, now }: HeadView): Promise<boolean> {
  const projection = { revision: 1, partOf: 1 }
  const old = { revision: { $lte: applied - LOOK_BACK_MAX }, deletedAt: { $lt: new Date(now.getTime() - MARK_MS) } }
  const marks = await ledger.find(old, { projection, limit: FORGET_MAX }).toArray()

  const parts = await ledger.find({ partOf: { $gte: '' } }, { projection }).toArray()
  const keys = [...new Set(parts.map(({ partOf }) => partOf!))]
  const rows = keys.length > 0 ? await ledger.find({ _id: { $in: keys } }, { projection }).toArray() : []
  const current = new Map(rows.map(({ _id, revision }) => [_id, revision]))
  const stale = parts.filter(
    ({ partOf, revision }) => revision <= applied && revision < (current.get(partOf!) ?? applied + 1),
  )

  await writeEach(ledger, [...marks, ...stale], ({ _id, revision }) => ({ deleteOne: { filter: { _id, revision } } }))
  return marks.length === FORGET_MAX
}
