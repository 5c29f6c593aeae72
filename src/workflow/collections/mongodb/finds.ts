// The commands that read a piece, or the rest of one.
import type { Document } from 'mongodb'
import type { Statistics } from '../../../model/collection.js'
import type { Query } from '../contract.js'
import { type Id, isSameId, valueOfId } from './elements.js'
import { isNameable } from './fields.js'
import { patternOf, withId } from './indexes.js'
import { type Bound, keyFilters } from './key-filters.js'
import { type Layout, upToLast } from './layout.js'

/** No index holds it, so asking for it makes the server look at the document. */
const UNINDEXED_FIELD = 'watershed unindexed'

/** Has `_id` and the fields of the order too, from which reading goes on after a fault. */
export function projectionOf({ types }: Layout, { select, order }: Query): Document {
  if (!select?.every(isNameable)) return {}
  const fields = ['_id', ...select, ...order.map(({ field }) => field)]
  // An answer from the index alone has null for a field that the document lacks.
  const mayLack = types.some(([field, each]) => select.includes(field) && each.includes('missing'))
  if (mayLack && order.length > 0) fields.push(UNINDEXED_FIELD)
  return { projection: new Map(fields.map((field) => [field, 1])) }
}

/** With `after`, they begin at that document, if it is still there. */
export function findsByPlace(
  { objects, cuts = [], layout: { ids, ends } }: Statistics<Layout>,
  { from, to }: { from: number; to: number },
  after: Id | undefined,
): Document[] {
  if (!ends || from >= Math.min(to, objects)) return []
  const idAtCut = (place: number): Id => {
    const id = place === 0 ? ends.first : ids[cuts.indexOf(place)]
    if (id === undefined) throw new RangeError(`It cannot be cut at object ${place}`)
    return id
  }
  const start = after ?? idAtCut(from)
  const end = to < objects ? idAtCut(to) : ends.last
  const finds = isSameId(start, end) ? [] : [between(start, end)]
  return to < objects ? finds : [...finds, { filter: { _id: { $eq: valueOfId(end) } } }]
}

/** From one `_id` up to, and not with, another. Unlike `$gte` and `$lt`, these bounds pass from type to type. */
function between(from: Id, to: Id): Document {
  return { min: { _id: valueOfId(from) }, max: { _id: valueOfId(to) }, hint: { _id: 1 }, sort: { _id: 1 } }
}

/** `after` has a value for each field of the order, and for `_id`. */
export function findsInOrder(
  { ends, types }: Layout,
  { order, piece }: Query,
  index: string | undefined,
  after: unknown[] | undefined,
): Document[] {
  if (!ends) return []
  const bound = (values: unknown[] | undefined, inclusive: boolean): Bound | undefined =>
    values && { values, inclusive }
  const { from, to } = piece.by === 'key' ? piece : {}
  const filters = keyFilters(withId(order), types, bound(after, false) ?? bound(from, true), bound(to, false)).map(
    (conditions) => ({ $and: [...conditions, upToLast(ends)] }),
  )
  const sort = patternOf(withId(order))
  if (index !== undefined) return filters.map((filter) => ({ filter, sort, hint: index }))
  // One pass and one sort, whose cursor is kept, since each new start would cost both again.
  return filters.length === 0 ? [] : [{ filter: { $or: filters }, sort, allowDiskUse: true, noCursorTimeout: true }]
}
