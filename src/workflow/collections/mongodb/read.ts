import type { Document } from 'mongodb'
import { type Connection, codeOf, infoOf } from '../../../connectors/mongodb/connection.js'
import type { Statistics } from '../../../model/collection.js'
import { WatershedError } from '../../../model/errors.js'
import type { Chunk, Query } from '../contract.js'
import { type Batch, batchesOf } from './cursor.js'
import { Decoder } from './decoder.js'
import { elementNamed, exactValue, type Id, idAt, isSameId } from './elements.js'
import { findsByPlace, findsInOrder, projectionOf } from './finds.js'
import { servingIndex, withId } from './indexes.js'
import type { Layout } from './layout.js'
import { type Link, uuidOf } from './link.js'
import { unsteadyBatches } from './unsteady.js'

/** What the server says of a hint at an index that has gone, or is still being built. */
const BAD_VALUE = 2

/** After a fault, such as a cursor that timed out while the caller rested, it goes on after the last document it gave. */
export async function* read(link: Link, statistics: Statistics<Layout>, query: Query): AsyncGenerator<Chunk> {
  const { layout, unsteady } = statistics
  const { order, piece } = query
  const { owner } = link.surroundings
  const decoder = new Decoder(link.definition.extendedJson ?? false, query.select)
  const patience = link.patience()
  const hasPlaces = !unsteady && piece.by === 'place' && order.length === 0
  let last: { bytes: Buffer; start: number } | undefined
  let index: string | undefined
  let mayHint = true

  async function* rest(connection: Connection): AsyncGenerator<Batch> {
    const common = { find: connection.collection, ...projectionOf(layout, query) }
    const run = (find: Document): AsyncGenerator<Batch> => batchesOf(link, connection, { ...common, ...find })
    if (unsteady) {
      yield* unsteadyBatches(link, common)
    } else if (hasPlaces) {
      let after = last ? idAt(last.bytes, last.start) : (query.after as Id | undefined)
      for (const find of findsByPlace(statistics, piece, after)) {
        for await (const batch of run(find)) {
          if (after && isSameId(after, idAt(batch.bytes, batch.starts[0]!))) batch.starts.shift()
          after = undefined
          if (batch.starts.length > 0) yield batch
        }
      }
    } else {
      index = mayHint ? await servingIndex(connection, connection.collection, order) : undefined
      const after = last && withId(order).map(({ field }) => valueIn(last!.bytes, last!.start, field))
      for (const find of findsInOrder(layout, query, index, after)) yield* run(find)
    }
  }

  async function checkSame({ db, collection, title }: Connection): Promise<void> {
    const info = await infoOf(db, collection)
    if (info && uuidOf(info) === layout.uuid) return
    throw new WatershedError(
      `${owner} names ${title}, which was dropped or replaced during the run. Run the workflow again.`,
    )
  }

  for (;;) {
    try {
      const connection = await link.connection()
      await checkSame(connection)
      for await (const { bytes, starts } of rest(connection)) {
        patience.succeeded()
        const objects = starts.map((start) => decoder.decode(bytes, start))
        last = { bytes, start: starts.at(-1)! }
        yield hasPlaces ? { objects, placeAfter: (at) => idAt(bytes, starts[at]!) } : { objects }
      }
      // A collection that is gone reads as an empty one.
      if (!unsteady) await checkSame(connection)
      return
    } catch (error) {
      if (index !== undefined && codeOf(error) === BAD_VALUE) [index, mayHint] = [undefined, false]
      else if (unsteady && last) throw link.address.explain(error)
      else await patience.after(error)
    }
  }
}

function valueIn(bytes: Buffer, start: number, field: string): unknown {
  const element = elementNamed(bytes, start, field)
  return element ? exactValue(bytes, element) : null
}
