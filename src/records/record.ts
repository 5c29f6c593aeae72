/** A record as the engine sees it. */
export type AnyRecord = Record<string, unknown>

/** A record of a stream that is given by name alone. */
// biome-ignore lint/suspicious/noExplicitAny: users read fields of untyped streams without casts
export type LooseRecord = Record<string, any>

/** Marks the prototype of a workflow's objects that have only some fields selected. They count as plain. */
export const SELECTED: unique symbol = Symbol('selected')

export function isPlainObject(value: unknown): value is AnyRecord {
  if (typeof value !== 'object' || value === null) return false
  const prototype = Object.getPrototypeOf(value)
  return prototype === Object.prototype || prototype === null || SELECTED in prototype
}

/** Assignment, but `__proto__` is a field like any other. */
export function setField(record: AnyRecord, name: string, value: unknown): void {
  if (name !== '__proto__') record[name] = value
  else Object.defineProperty(record, name, { value, enumerable: true, writable: true, configurable: true })
}

/** `nested` holds objects, arrays, bytes and bigints, through the general codec. */
export type ColumnType = 'null' | 'boolean' | 'number' | 'string' | 'date' | 'nested'

/** What a batch tells of one field in the records of one shape, without decoding them. */
export interface ColumnSummary {
  type: ColumnType
  /** Bounds every value: numbers (none is NaN), dates as epoch milliseconds, or ASCII strings. */
  range?: { min: number; max: number } | { min: string; max: string }
}

/** A test of one value, with what spares a column most calls to it. */
export interface Probe {
  passes(value: unknown): boolean
  /** No number below `low` or above `high` passes, nor any date with such a time. */
  low: number
  high: number
  /** If given, just these strings pass. */
  texts?: string[]
}

/** The records of one shape in a batch, to a filter. */
export interface FlatColumns {
  summaries: ReadonlyMap<string, ColumnSummary>
  /** Those of `rows` whose verdict is `wanted`. It overwrites `rows`. The field's column is neither null nor nested. */
  sift(name: string, rows: Int32Array, probe: Probe, wanted: boolean): Int32Array
}
