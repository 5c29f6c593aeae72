// A range of keys as filters. `$gt` and its kin see only values of one kind, and only one field, so a range is cut into
// stretches in which the first fields are fixed and the next runs over one kind. Each is one run of an index, and
// tells a router just which shards hold it.
import type { Document } from 'mongodb'
import { compareValues, rankOf } from '../../../filter/order.js'
import { isNumeric } from '../../../filter/types.js'
import type { Ordering } from '../../../model/collection.js'
import type { Layout } from './layout.js'

/** Values for the first fields of an order. */
export interface Bound {
  values: readonly unknown[]
  /** Whether the documents that have just these values are in the range. */
  inclusive: boolean
}

interface Kind {
  least: unknown
  types: string[]
  all: Document
}

const FIRST_DATE = new Date(-8.64e15)
const NUMBERS = ['int', 'long', 'double']
/** In ascending order. */
const KINDS: Kind[] = [
  { least: null, types: ['null', 'missing'], all: { $eq: null } },
  { least: Number.NaN, types: ['double'], all: { $eq: Number.NaN } },
  { least: -Infinity, types: NUMBERS, all: { $gte: -Infinity } },
  { least: '', types: ['string'], all: { $gte: '' } },
  { least: false, types: ['bool'], all: { $gte: false } },
  { least: FIRST_DATE, types: ['date'], all: { $type: 'date' } },
]

function kindOf(value: unknown): number {
  return KINDS.findLastIndex(({ least }) => rankOf(least) === rankOf(value) && compareValues(least, value) <= 0)
}

interface End {
  value: unknown
  inclusive: boolean
}

/** In the order's sequence, the filters that together match what lies between two bounds. Each is a list of conditions. */
export function keyFilters(
  order: readonly Ordering[],
  types: Layout['types'],
  from: Bound | undefined,
  to: Bound | undefined,
): Document[][] {
  const typesOf = new Map(types)

  function within(depth: number, from: Bound | undefined, to: Bound | undefined): Document[][] {
    if (!from && !to) return [[]]
    const { field, descending } = order[depth]!
    const [start, end] = [from && endAt(from, depth), to && endAt(to, depth)]
    const deeper = (bound: Bound | undefined): Bound | undefined =>
      bound && bound.values.length > depth + 1 ? bound : undefined
    const fixed = ({ value }: End, from: Bound | undefined, to: Bound | undefined): Document[][] =>
      within(depth + 1, from, to).map((rest) => [{ [field]: { $eq: value } }, ...rest])

    const present = typesOf.get(field)
    // Only the `_id` that breaks ties has no known types, and only going on after a document gives it a bound.
    if (!present) return [[{ $expr: { $gt: ['$_id', { $literal: start!.value }] } }]]
    if (start && end && compareValues(start.value, end.value) === 0) {
      const isEmpty = (!deeper(from) && !start.inclusive) || (!deeper(to) && !end.inclusive)
      return isEmpty ? [] : fixed(start, deeper(from), deeper(to))
    }
    const runs = descending ? conditions(present, end, start).reverse() : conditions(present, start, end)
    return [
      ...(deeper(from) ? fixed(start!, from, undefined) : []),
      ...runs.map((condition) => [{ [field]: condition }]),
      ...(deeper(to) ? fixed(end!, undefined, to) : []),
    ]
  }
  return within(0, from, to)
}

function endAt({ values, inclusive }: Bound, depth: number): End {
  return { value: values[depth] ?? null, inclusive: inclusive && values.length === depth + 1 }
}

/** One for each kind of value that the field has between two ends. */
function conditions(present: string[], low: End | undefined, high: End | undefined): Document[] {
  const [lowest, highest] = [low ? kindOf(low.value) : -1, high ? kindOf(high.value) : KINDS.length]
  const top = high && closed(high)
  return KINDS.flatMap(({ types, all }, kind) => {
    if (kind < lowest || kind > highest || !types.some((type) => present.includes(type))) return []
    const ends: [string, End][] = []
    if (kind === lowest) ends.push([low!.inclusive ? '$gte' : '$gt', low!])
    if (kind === highest) ends.push([top!.inclusive ? '$lte' : '$lt', top!])
    if ('$eq' in all) return ends.every(([, { inclusive }]) => inclusive) ? [all] : []
    return [ends.length === 0 ? all : Object.fromEntries(ends.map(([operator, { value }]) => [operator, value]))]
  })
}

/** A router takes `$lt` for `$lte`, and would ask the shard that begins there. So this names the value just below. */
function closed(high: End): End {
  const { value, inclusive } = high
  if (inclusive) return high
  if (value instanceof Date && value > FIRST_DATE) return { value: new Date(value.getTime() - 1), inclusive: true }
  // Further out, longs lie between two doubles.
  if (!isNumeric(value) || !Number.isSafeInteger(Math.trunc(Number(value)))) return high
  const below = Float64Array.of(Number(value) || -0)
  new BigInt64Array(below.buffer)[0]! += value > 0 ? -1n : 1n
  return { value: below[0], inclusive: true }
}
