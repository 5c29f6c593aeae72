import type { Document } from 'mongodb'
import type { Yields } from '../database/reading.js'
import { type Connection, codeOf } from './connection.js'
import { type CollectionPosition, type Place, placeOf, positionOf } from './position.js'
import type { Selection } from './selection.js'
import { EXACT } from './values.js'

/** The server also ends a page at 16 MiB. */
const PAGE_DOCUMENTS = 4096
/** SnapshotTooOld, SnapshotUnavailable and StaleChunkHistory. */
const SNAPSHOT_GONE = [239, 246, 250]

/** The first read. It moves `place` along. */
export async function* scan(connection: Connection, selection: Selection, place: Place): Yields<CollectionPosition> {
  const { db, collection, standalone } = connection
  const { stretches } = place
  let stretch = stretches.at(-1)
  while (!place.scanned) {
    const last = stretches.at(-1)?.last
    // Unlike a plain $gt, this compares ids of different types.
    const onward = last ? { $expr: { $gt: ['$_id', { $literal: last.id }] } } : {}
    const find = {
      find: collection,
      filter: { $and: [onward, selection.filter] },
      projection: selection.projection ?? {},
      sort: { _id: 1 },
      hint: { _id: 1 },
      limit: PAGE_DOCUMENTS,
      batchSize: PAGE_DOCUMENTS,
      singleBatch: true,
      ...(standalone ? {} : { readConcern: { level: 'snapshot', ...(stretch?.at && { atClusterTime: stretch.at }) } }),
    }
    const answer = await db.command(find, EXACT).catch((error) => {
      if (stretch === undefined || !SNAPSHOT_GONE.includes(codeOf(error) ?? 0)) throw error
    })
    if (answer === undefined) {
      stretch = undefined
      continue
    }
    if (stretch === undefined) {
      stretch = { at: answer.cursor.atClusterTime, last }
      stretches.push(stretch)
    }
    const documents: Document[] = answer.cursor.firstBatch
    if (documents.length > 0) stretch.last = { id: documents.at(-1)!._id }
    else place.scanned = true
    const position = positionOf(place)
    // Making records changes the documents, and with them an _id that is an object.
    stretch.last = placeOf(position).stretches.at(-1)!.last
    yield { position, records: documents.map((document) => selection.recordOf(document)) }
  }
}
