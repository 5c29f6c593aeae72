// The first read goes up the _id index in a snapshot, and the changes are followed from that snapshot's time.
// A server keeps a snapshot for five minutes, so a longer read goes on in a newer one. Each stretch of ids therefore
// has its own time, and a change counts only if it is later than the time of the stretch that holds its document.
import { BSON, type Document, type Timestamp } from 'mongodb'
import { EXACT } from './values.js'

export interface Stretch {
  /** Undefined on a standalone server, which has no snapshots. */
  at?: Timestamp
  /** The last `_id` that was read in it, in an object since it may be null. */
  last?: { id: unknown }
}

export interface Place {
  /** The collection's UUID, which changes when it is dropped and made again. */
  collection: string
  stretches: Stretch[]
  /** The first read is over, and its last stretch covers all further ids. */
  scanned: boolean
  resumeToken?: unknown
}

/** As BSON, which keeps the type of any `_id`. */
export type CollectionPosition = Uint8Array

export function positionOf(place: Place): CollectionPosition {
  return BSON.serialize(place, { ignoreUndefined: true })
}

export function placeOf(position: CollectionPosition): Place {
  return BSON.deserialize(position, EXACT) as Place
}

/** An expression that is true of the changes that the first read did not show. */
export function laterThanRead(stretches: Stretch[]): Document {
  const readAt = stretches
    .slice(0, -1)
    .reduceRight<unknown>(
      (later, { at, last }) => ({ $cond: [{ $lte: ['$documentKey._id', { $literal: last!.id }] }, at, later] }),
      stretches.at(-1)!.at,
    )
  return { $gt: ['$clusterTime', readAt] }
}
