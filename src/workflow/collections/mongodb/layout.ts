import { BSON, type Document } from 'mongodb'
import { type Id, valueOfId } from './elements.js'

/** What a survey leaves for the readers. */
export interface Layout {
  /** Changes when the collection is dropped and made again. */
  uuid: string | undefined
  /** The `_id` at each of the statistics' `cuts`. */
  ids: Id[]
  /** The least and the greatest `_id`. Undefined if it is empty or unsteady. */
  ends: { first: Id; last: Id } | undefined
  /** For each sortable field, the types that it has, as `$type` names them. */
  types: [field: string, types: string[]][]
}

const { int, long, double, decimal, string, objectId, date } = BSON.BSONType
const BRACKETS: number[][] = [[int, long, double, decimal], [string], [objectId], [date]]

/** A filter that leaves out what was added above the greatest `_id`. */
export function upToLast({ first, last }: NonNullable<Layout['ends']>): Document {
  // `$lte` alone is faster, but sees only values of its own kind, and never NaN.
  const isOneKind = BRACKETS.some((types) => types.includes(first[4]!) && types.includes(last[4]!))
  return isOneKind && String(valueOfId(first)) !== 'NaN'
    ? { _id: { $lte: valueOfId(last) } }
    : { $expr: { $lte: ['$_id', { $literal: valueOfId(last) }] } }
}
