import { compareValues } from '../../filter/order.js'
import type { Ordering } from '../../model/collection.js'
import { idOf, type KeyId } from '../../records/key.js'
import { type AnyRecord, isPlainObject } from '../../records/record.js'

/** Takes some fields of objects as a key, and orders them by it. */
export class Keying {
  readonly keyOf: (object: AnyRecord) => unknown[]
  /** Equal for equal keys, and cheaper than the key where that has one field. */
  readonly idOf: (object: AnyRecord) => KeyId
  readonly compareKeys: (a: readonly unknown[], b: readonly unknown[]) => number
  readonly compareObjects: (a: AnyRecord, b: AnyRecord) => number

  // A sort spends most of its time here, and code for just these fields is twice as quick as a loop over them.
  constructor(readonly order: readonly Ordering[]) {
    const compiled = <Made>(source: string): Made =>
      new Function('canonical', 'compare', 'idOf', `return ${source}`)(canonical, compare, (key: unknown) =>
        idOf(withExactDigits(key)),
      )
    const values = order.map(({ field }) => fieldOf('a', field))
    const comparing = (part: (of: string, index: number) => string): string => {
      const steps = order.map(
        ({ descending }, at) => `compare(${part(descending ? 'b' : 'a', at)}, ${part(descending ? 'a' : 'b', at)})`,
      )
      return `(a, b) => ${steps.join(' || ') || 0}`
    }
    this.keyOf = compiled(`(a) => [${values}]`)
    this.idOf = compiled(`(a) => idOf(${values.length > 1 ? `[${values}]` : (values[0] ?? null)})`)
    this.compareKeys = compiled(comparing((of, index) => `${of}[${index}]`))
    this.compareObjects = compiled(comparing((of, index) => fieldOf(of, order[index]!.field)))
  }
}

/** Names enter the code only as JSON strings. */
function fieldOf(object: string, field: string): string {
  const name = JSON.stringify(field)
  const value = `canonical(${object}[${name}])`
  return field in Object.prototype ? `(Object.hasOwn(${object}, ${name}) ? ${value} : null)` : value
}

function compare(a: unknown, b: unknown): number {
  if (a === b) return 0
  // The difference is NaN, which counts as false, if either is.
  return (typeof a === 'number' && typeof b === 'number' && a - b) || compareValues(a, b)
}

/** One form for values that are equal as keys, so that they are also equal in order. */
function canonical(value: unknown): unknown {
  if (typeof value !== 'object') return value ?? null
  if (Array.isArray(value)) return value.map(canonical)
  if (!isPlainObject(value)) return value
  const names = Object.keys(value).sort()
  return Object.fromEntries(names.map((name) => [name, canonical(value[name])]))
}

/** A bigint and a number of the same value are one key, but past 2^53 they are spelt differently. */
function withExactDigits(value: unknown): unknown {
  if (typeof value === 'number') return Number.isInteger(value) && !Number.isSafeInteger(value) ? BigInt(value) : value
  if (typeof value !== 'object') return value
  if (Array.isArray(value)) return value.map(withExactDigits)
  if (!isPlainObject(value)) return value
  return Object.fromEntries(Object.entries(value).map(([name, part]) => [name, withExactDigits(part)]))
}
