import { createHash } from 'node:crypto'
import { isDeepStrictEqual } from 'node:util'
import type { Document } from 'mongodb'
import { type Connection, codeOf, passes } from '../../../connectors/mongodb/connection.js'
import { nameOfKey, type Ordering } from '../../../model/collection.js'
import { elementNamed, exactValue } from './elements.js'
import { isNameable } from './fields.js'
import type { Link } from './link.js'

/** Begins the name of each index that a workflow makes. */
export const OUR_INDEX = 'watershed_'

export interface Index {
  name: string
  /** With 1 or -1 for a field that it sorts. */
  key: [field: string, direction: unknown][]
  /** It holds every document, and compares as the collection does. */
  isGeneral: boolean
}

/** An order that leaves no ties. */
export function withId(order: readonly Ordering[]): readonly Ordering[] {
  return order.some(({ field }) => field === '_id') ? order : [...order, { field: '_id', descending: false }]
}

/** A Map, since an object would put a field named "0" first. */
export function patternOf(order: readonly Ordering[]): Map<string, number> {
  return new Map(order.map(({ field, descending }) => [field, descending ? -1 : 1]))
}

export async function indexesOf({ db }: Connection, collection: string): Promise<Index[]> {
  const cursor: Buffer = (await db.command({ listIndexes: collection }, { raw: true })).cursor
  const listed = exactValue(cursor, elementNamed(cursor, 0, 'firstBatch')!) as Map<string, unknown>[]
  const { collation } = Object.fromEntries(listed.find((index) => index.get('name') === '_id_') ?? [])
  return listed.map((index) => ({
    name: index.get('name') as string,
    key: [...(index.get('key') as Map<string, unknown>)],
    isGeneral:
      !['sparse', 'partialFilterExpression', 'hidden'].some((option) => index.get(option)) &&
      isDeepStrictEqual(index.get('collation'), collation),
  }))
}

/** The name of an index that gives this order, with ties by `_id`, when read one way or the other. */
export async function servingIndex(
  connection: Connection,
  collection: string,
  order: readonly Ordering[],
): Promise<string | undefined> {
  const wanted = [...patternOf(withId(order))]
  const serves = ({ key, isGeneral }: Index, way: number): boolean =>
    isGeneral &&
    wanted.every(([field, sign], at) => key[at]?.[0] === field && Math.sign(Number(key[at][1])) === way * sign)
  return (await indexesOf(connection, collection)).find((index) => serves(index, 1) || serves(index, -1))?.name
}

/** Makes the indexes that no other serves for, all in one pass over the documents. */
export async function ensureIndexes(
  link: Link,
  connection: Connection,
  collection: string,
  orders: readonly (readonly Ordering[])[],
): Promise<void> {
  const indexes = new Map<string, Document>()
  let isNeeded = false
  for (const order of orders) {
    if (!order.every(({ field }) => isNameable(field))) continue
    const name = nameOf(withId(order))
    const serving = await servingIndex(connection, collection, order)
    isNeeded ||= serving === undefined
    // One that is listed may still be being built, for another activity. Asking for it again waits for that.
    if (serving === undefined || serving === name) indexes.set(name, { name, key: patternOf(withId(order)) })
  }
  if (indexes.size === 0) return
  try {
    await connection.db.command({
      createIndexes: collection,
      indexes: [...indexes.values()],
      writeConcern: { w: 'majority' },
    })
  } catch (error) {
    if (codeOf(error) === undefined || passes(error)) throw error
    if (indexes.size > 1) for (const order of orders) await ensureIndexes(link, connection, collection, [order])
    else if (isNeeded)
      link.warn(`gets no index on ${orders.map(nameOfKey)}, so reading it in that order is slower`, error)
  }
}

function nameOf(order: readonly Ordering[]): string {
  const fields = order
    .map(({ field }) => field)
    .join('_')
    .replace(/\W/g, '_')
    .slice(0, 80)
  return `${OUR_INDEX}${fields}_${createHash('sha256').update(nameOfKey(order)).digest('hex').slice(0, 8)}`
}
