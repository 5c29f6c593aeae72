// What a workflow notes in the database of each collection that it makes, so that it knows its own later.
import { createHash } from 'node:crypto'
import type { Collection, CollectionInfo } from 'mongodb'
import type { Connection } from '../../../connectors/mongodb/connection.js'
import { batchesOf } from './cursor.js'
import { int32At } from './elements.js'
import { indexesOf, OUR_INDEX } from './indexes.js'
import type { Link } from './link.js'

export const MARKS = 'watershed_outputs'

export interface Contents {
  count: number
  checksum: string
}

export interface Mark extends Contents {
  /** The collection's UUID, which a rename keeps. So a mark is written first, and holds from the moment of the rename. */
  _id: string
  collection: string
  workflow: string
  settings: string
}

export function marksIn({ db }: Connection): Collection<Mark> {
  return db.collection<Mark>(MARKS)
}

/** A digest of the validator and other options, and of the indexes that no workflow made. */
export async function settingsOf(connection: Connection, { name, options }: CollectionInfo): Promise<string> {
  const indexes = (await indexesOf(connection, name)).map((index) => index.name)
  const foreign = indexes.filter((index) => !index.startsWith(OUR_INDEX)).sort()
  return createHash('sha256')
    .update(JSON.stringify([options, foreign]))
    .digest('hex')
    .slice(0, 16)
}

/**
 * Sums a hash of each document's bytes, so their order and their shards do not matter. The server's own hashes will
 * not do: `dbHash` locks the database and is not on routers, and `$toHashedIndexKey` drops the fractions of numbers.
 */
export async function contentsOf(link: Link, connection: Connection, collection: string): Promise<Contents> {
  let [count, high, low] = [0, 0, 0]
  for await (const { bytes, starts } of batchesOf(link, connection, { find: collection })) {
    count += starts.length
    for (const start of starts) {
      const end = start + int32At(bytes, start)
      let a = 0x243f6a88
      let b = 0x13198a2e
      for (let at = start; at < end; at += 4) {
        const word = int32At(bytes, Math.min(at, end - 4))
        a = Math.imul(a ^ word, 0x85ebca6b)
        a ^= a >>> 15
        b = Math.imul(b + word + a, 0xc2b2ae35)
        b ^= b >>> 13
      }
      high = (high + a) >>> 0
      low = (low + b) >>> 0
    }
  }
  return { count, checksum: `${high.toString(16)}-${low.toString(16)}` }
}
