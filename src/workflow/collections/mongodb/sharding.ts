import { type Document, MaxKey, MinKey } from 'mongodb'
import { codeOf, passes } from '../../../connectors/mongodb/connection.js'
import { toBson } from '../../../connectors/mongodb/values.js'
import { ascending, type KeyRange } from '../../../model/collection.js'
import type { Delivery } from '../contract.js'
import { patternOf, withId } from './indexes.js'
import type { Link } from './link.js'

/** Shards an empty collection by range of `fields`, or with none by hash. If the server refuses, it warns. */
export async function shard(link: Link, name: string, fields: readonly string[], delivery: Delivery): Promise<void> {
  const { client, db } = await link.run(async (connection) => connection)
  const namespace = `${db.databaseName}.${name}`
  const tried = (undone: string, command: Document): Promise<Document | undefined> =>
    link.run(() =>
      client
        .db('admin')
        .command(command)
        .catch((error) => {
          if (codeOf(error) === undefined || passes(error)) throw error
          link.warn(undone, error)
          return undefined
        }),
    )

  const order = withId(ascending(fields))
  const key = fields.length > 0 ? patternOf(order) : { _id: 'hashed' }
  // By hash, the server itself gives each shard a like part.
  if (!(await tried('is not sharded', { shardCollection: namespace, key })) || fields.length === 0) return

  const unspread = 'is left to the balancer to spread'
  const listed: Document[] = (await tried(unspread, { listShards: 1 }))?.shards ?? []
  const shards = listed.filter(({ draining }) => !draining)
  if (shards.length < 2) return
  const keyOf = (values: unknown[]): Map<string, unknown> =>
    new Map(order.map(({ field }, at) => [field, at < values.length ? values[at] : new MinKey()]))
  const extendedJson = link.definition.extendedJson ?? false
  const splits = splitsOf((await delivery.ranges()).ranges, shards.length)
  const bounds = [
    keyOf([]),
    ...splits.map((values) =>
      keyOf(toBson(values, extendedJson, `${link.surroundings.owner} has a key that`) as unknown[]),
    ),
    keyOf(order.map(() => new MaxKey())),
  ]
  for (let part = 0; splits.length > 0 && part <= splits.length; part++) {
    const move = { moveRange: namespace, min: bounds[part], max: bounds[part + 1], toShard: shards[part]!._id }
    if (!(await tried(unspread, move))) return
  }
}

/** The keys at which to cut ranges into at most so many parts of like size. */
function splitsOf(ranges: readonly KeyRange[], parts: number): unknown[][] {
  const splits: unknown[][] = []
  let left = ranges.reduce((sum, { objects }) => sum + objects, 0)
  let held = 0
  for (const { from, objects } of ranges) {
    const partsLeft = parts - splits.length
    if (held > 0 && partsLeft > 1 && held + objects / 2 > left / partsLeft) {
      splits.push(from)
      left -= held
      held = 0
    }
    held += objects
  }
  return splits
}
