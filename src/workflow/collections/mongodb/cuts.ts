import type { Document } from 'mongodb'
import type { Connection } from '../../../connectors/mongodb/connection.js'
import { batchesOf } from './cursor.js'
import { type Id, idAt, isSameId } from './elements.js'
import { idsBetween, type Layout } from './layout.js'
import type { Link } from './link.js'

const CUTS_MAX = 256
const SAMPLE_IDS = 4 * CUTS_MAX
/** Up to here all ids are read. A sample is cheap only if it is less than a twentieth. */
const SMALL_DOCUMENTS = 20 * SAMPLE_IDS
const COUNTS_AT_ONCE = 4

export interface Cuts extends Pick<Layout, 'ids' | 'ends'> {
  objects: number
  cuts: number[]
}

interface Cut {
  place: number
  id: Id
}

/** Counts the documents and cuts them about evenly, with one pass over the `_id` index. */
export async function surveyCuts(link: Link, connection: Connection): Promise<Cuts> {
  const { db, collection } = connection
  const idsOf = async (command: Document): Promise<Id[]> => {
    const ids: Id[] = []
    for await (const { bytes, starts } of batchesOf(link, connection, command)) {
      for (const start of starts) ids.push(idAt(bytes, start))
    }
    return ids
  }
  const inOrder = (way: 1 | -1, limit: number): Promise<Id[]> =>
    idsOf({ find: collection, projection: { _id: 1 }, sort: { _id: way }, limit })

  // The estimate can be far off after a crash.
  if ((await db.collection(collection).estimatedDocumentCount()) < SMALL_DOCUMENTS) {
    const all = await inOrder(1, SMALL_DOCUMENTS)
    if (all.length < SMALL_DOCUMENTS) {
      return cutsOf(thinned(all.map((id, place) => ({ id, place }))), all.length, all.at(-1))
    }
  }

  // Skipping along the index would be exact, but takes three times as long, and through a router twenty times.
  const pipeline = [{ $sample: { size: SAMPLE_IDS } }, { $project: { _id: 1 } }, { $sort: { _id: 1 } }]
  const sample = await idsOf({ aggregate: collection, pipeline })
  const [[first], [last]] = await Promise.all([inOrder(1, 1), inOrder(-1, 1)])
  if (!first || !last) return cutsOf([], 0, undefined)
  const starts = thinned([first, ...sample.slice(1)].map((id) => ({ id, place: 0 })))
  const counts: number[] = []
  const waiting = starts.entries()
  const countOn = async (): Promise<void> => {
    for (const [index, { id }] of waiting) {
      const next = starts[index + 1]
      const query = next ? idsBetween(id, '$lt', next.id) : idsBetween(id, '$lte', last)
      counts[index] = Number((await db.command({ count: collection, query })).n)
    }
  }
  await Promise.all(Array.from({ length: COUNTS_AT_ONCE }, countOn))
  let objects = 0
  for (const [index, start] of starts.entries()) {
    start.place = objects
    objects += counts[index]!
  }
  return cutsOf(
    starts.filter((_, index) => counts[index]! > 0),
    objects,
    last,
  )
}

/** A sample may hold a document twice, and so may two shards an `_id`. */
function thinned(all: Cut[]): Cut[] {
  const distinct = all.filter(({ id }, index) => index === 0 || !isSameId(id, all[index - 1]!.id))
  const stride = Math.ceil(distinct.length / CUTS_MAX)
  return distinct.filter((_, index) => index % stride === 0)
}

function cutsOf([start, ...inner]: Cut[], objects: number, last: Id | undefined): Cuts {
  const ends = start && last && { first: start.id, last }
  return { objects, cuts: inner.map(({ place }) => place), ids: inner.map(({ id }) => id), ends }
}
