import type { Document } from 'mongodb'
import type { Connection } from '../../../connectors/mongodb/connection.js'
import { afterName, elementNamed, type Id, idAt, isSameId, valueOfId } from './elements.js'
import type { Layout } from './layout.js'

const CUTS_MAX = 256

export interface Cuts extends Pick<Layout, 'ids' | 'ends'> {
  objects: number
  cuts: number[]
}

/** Counts the documents and cuts them evenly, in one pass over the `_id` index, in strides that the server takes. */
export async function surveyCuts(connection: Connection): Promise<Cuts> {
  const { db, collection } = connection
  const first = await findId(connection, {})
  const last = await findId(connection, { sort: { _id: -1 } })
  if (!first || !last) return { objects: 0, cuts: [], ids: [], ends: undefined }

  let stride = Math.max(1, Math.ceil((await db.collection(collection).estimatedDocumentCount()) / CUTS_MAX))
  let found: { place: number; id: Id }[] = [{ place: 0, id: first }]
  for (let step = stride; !isSameId(found.at(-1)!.id, last); ) {
    const { place, id } = found.at(-1)!
    const next = await findId(connection, { ...between(id, last), skip: step })
    if (next === undefined) break
    // Shards may each hold the same `_id`, and no cut can part them.
    if (isSameId(next, id)) step += stride
    else {
      found.push({ place: place + step, id: next })
      // The estimate can be far off after a crash.
      if (found.length > 2 * CUTS_MAX) [found, stride] = [found.filter((_, index) => index % 2 === 0), 2 * stride]
      step = stride
    }
  }

  const { place, id } = found.at(-1)!
  const rest = {
    $and: [{ $gte: ['$_id', { $literal: valueOfId(id) }] }, { $lte: ['$_id', { $literal: valueOfId(last) }] }],
  }
  const objects = place + (await db.collection(collection).countDocuments({ $expr: rest }))
  if (objects - 1 > place && stride === 1) found.push({ place: objects - 1, id: last })
  const inner = found.slice(1)
  return { objects, cuts: inner.map(({ place }) => place), ids: inner.map(({ id }) => id), ends: { first, last } }
}

/** From one `_id` up to, and not with, another. Unlike `$gte` and `$lt`, these bounds pass from type to type. */
export function between(from: Id, to: Id): Document {
  return { min: { _id: valueOfId(from) }, max: { _id: valueOfId(to) }, hint: { _id: 1 }, sort: { _id: 1 } }
}

async function findId({ db, collection }: Connection, options: Document): Promise<Id | undefined> {
  const find = { find: collection, projection: { _id: 1 }, sort: { _id: 1 }, limit: 1, singleBatch: true, ...options }
  const cursor: Buffer = (await db.command(find, { raw: true })).cursor
  const list = elementNamed(cursor, 0, 'firstBatch')!.value + 4
  return cursor[list] === 0 ? undefined : idAt(cursor, afterName(cursor, list + 1))
}
