import type { Connection } from '../../../connectors/postgres/connection.js'
import type { PostgresCollection } from '../../../define/collection.js'
import { compareValues } from '../../../filter/order.js'
import { nameOfKey, type Piece, type Statistics } from '../../../model/collection.js'
import type { Chunk, Query } from '../contract.js'
import { unserved } from './indexes.js'
import { changed, fits, type Layout, type Place } from './layout.js'
import { pagesOf } from './pages.js'
import { type Relation, relationOf } from './relation.js'
import { asItComes, byAddress, byIndex, byPrimaryKey, bySorting, type Route } from './routes.js'
import type { Server } from './server.js'
import { termsOf } from './sorting.js'

interface Resumption {
  place: Place
  /** Of the piece, up to there. */
  rows: number
}

export async function* read(
  server: Server,
  collection: PostgresCollection,
  statistics: Statistics<Layout>,
  query: Query,
): AsyncGenerator<Chunk> {
  const { owner } = server.surroundings
  const line = server.line()
  try {
    const [relation, route] = await line.run(async (db) => {
      const relation = await relationAsSurveyed(db, owner, collection, statistics)
      return [relation, await routeOf(db, relation, statistics, query)] as const
    })
    if (route === undefined) return
    const { form } = route
    let rows = (query.after as Resumption | undefined)?.rows ?? 0
    for await (const [page, { placeOf }] of pagesOf(line, route)) {
      for (const block of page.blocks()) {
        server.surroundings.signal.throwIfAborted()
        const chunk: Chunk = { objects: form.objectsOf(block) }
        const before = rows
        rows += chunk.objects.length
        if (placeOf) {
          chunk.placeAfter = (index): Resumption => ({
            place: placeOf(form.keyAt(block, index)),
            rows: before + index + 1,
          })
        }
        yield chunk
      }
    }
    if (statistics.layout.leaves === undefined) return
    // With no key, a row that is changed moves, and would be missed without a word.
    await line.run((db) => relationAsSurveyed(db, owner, collection, statistics))
    if (rows !== (sizeOf(query.piece, statistics) ?? rows)) {
      throw changed(owner, relation, ' To read a table while its rows change, give it a primary key.')
    }
  } finally {
    await line.close()
  }
}

export async function relationAsSurveyed(
  db: Connection,
  owner: string,
  collection: PostgresCollection,
  { layout }: Statistics<Layout>,
): Promise<Relation> {
  const relation = await relationOf(db, owner, collection)
  if (!fits(relation, layout)) throw changed(owner, relation)
  return relation
}

async function routeOf(
  db: Connection,
  relation: Relation,
  statistics: Statistics<Layout>,
  query: Query,
): Promise<Route | undefined> {
  const { layout, objects, cuts = [], unsteady } = statistics
  const { select, order, piece } = query
  const selected = [...relation.columns.values()].filter(({ name }) => select?.includes(name) ?? true)
  const reading = { relation, layout, selected }
  if (unsteady) return asItComes(reading)
  if (objects === 0 || (piece.by === 'place' && piece.from >= piece.to)) return undefined
  if (order.length > 0) {
    const terms = termsOf(relation.columns, order)
    const { from, to } = piece.by === 'key' ? piece : { from: undefined, to: undefined }
    const isServed = (await unserved(db, relation.leaves ?? [], terms)).length === 0
    return (isServed ? byIndex : bySorting)(reading, terms, { from, withFrom: true, to })
  }
  const endAt = (rows: number): Place => {
    const end = layout.ends[[...cuts, objects].indexOf(rows)]
    if (end === undefined) throw new RangeError(`The table has no cut after ${rows} rows.`)
    return end
  }
  const { from, to } = piece.by === 'place' ? piece : { from: 0, to: objects }
  const after = (query.after as Resumption | undefined)?.place ?? (from === 0 ? undefined : endAt(from))
  return (relation.key.length > 0 ? byPrimaryKey : byAddress)(reading, after, endAt(to))
}

/** Undefined if the statistics do not tell. */
function sizeOf(piece: Piece, { objects, keys }: Statistics): number | undefined {
  if (piece.by === 'place') return piece.to - piece.from
  const rowsBefore = (bound: unknown[]): number | undefined => {
    let rows = 0
    for (const range of keys?.[nameOfKey(piece.key)]?.ranges ?? []) {
      if (compareValues(range.from, bound) === 0) return rows
      rows += range.objects
    }
    return undefined
  }
  const from = piece.from ? rowsBefore(piece.from) : 0
  const to = piece.to ? rowsBefore(piece.to) : objects
  return from === undefined || to === undefined ? undefined : to - from
}
