// The words in which a workflow's data is described and shared out.

/** Values are in the order of `compareValues`, and a field that an object lacks counts as null. */
export interface Ordering {
  field: string
  descending: boolean
}

/** The objects from the key `from` up to that of the next range. */
export interface KeyRange {
  /** A value for each field of the key. Some object has it. */
  from: unknown[]
  objects: number
}

/** How a collection's objects lie over the values of a key. */
export interface KeyStatistics {
  /** In the key's order. There is one for each value, or else at least `limits.keyRangesMax / 2` of like size. */
  ranges: KeyRange[]
  /** Each range holds one value. */
  exact: boolean
}

/** What a survey finds. It is stored in the text form of records, so it must stay small. */
export interface Statistics<Layout = unknown> {
  objects: number
  /** Each field that was asked about and that some object has, and up to 100 others, for hints. */
  fields: string[]
  /** The places, counted in objects, at which its own order can be cut. With none given, anywhere. */
  cuts?: number[]
  /** Of the fields asked about, those by which its database sorts and compares just as the engine does. */
  sortable?: string[]
  /** Two readings may differ in their order, so it is read once, into the store. */
  unsteady?: boolean
  /** By `nameOfKey`. */
  keys?: Record<string, KeyStatistics>
  /** What its reader needs to find a place again. */
  layout: Layout
}

/** A stretch of a collection, which one replica takes whole. */
export type Piece =
  /** Counted in objects, in the collection's own order. */
  | { by: 'place'; from: number; to: number }
  /** From a key up to, and not with, another. A missing bound is open. */
  | { by: 'key'; key: Ordering[]; from?: unknown[]; to?: unknown[] }

export type Distribution = { by: 'hash' } | { by: 'range'; fields: string[] }

export function nameOfKey(key: readonly Ordering[]): string {
  return JSON.stringify(key.map(({ field, descending }) => (descending ? { desc: field } : field)))
}

export function ascending(fields: readonly string[]): Ordering[] {
  return fields.map((field) => ({ field, descending: false }))
}
