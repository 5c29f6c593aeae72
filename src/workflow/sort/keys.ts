import { compareValues } from '../../filter/order.js'
import type { Ordering } from '../../model/collection.js'
import { idOf, type KeyId } from '../../records/key.js'
import { type AnyRecord, isPlainObject } from '../../records/record.js'

/** Takes some fields of objects as a key, and orders them by it. */
export class Keying {
  private readonly readers: ((object: AnyRecord) => unknown)[]
  private readonly signs: number[]

  constructor(readonly order: readonly Ordering[]) {
    this.readers = order.map(({ field }) => readerOf(field))
    this.signs = order.map(({ descending }) => (descending ? -1 : 1))
  }

  keyOf(object: AnyRecord): unknown[] {
    return this.readers.map((read) => read(object))
  }

  /** Equal for equal keys, and cheaper than the key where that has one field. */
  idOf(object: AnyRecord): KeyId {
    return idOf(this.readers.length === 1 ? this.readers[0]!(object) : this.keyOf(object))
  }

  readonly compareKeys = (a: readonly unknown[], b: readonly unknown[]): number => {
    for (let index = 0; index < this.signs.length; index++) {
      const order = compare(a[index], b[index])
      if (order !== 0) return order * this.signs[index]!
    }
    return 0
  }

  readonly compareObjects = (a: AnyRecord, b: AnyRecord): number => {
    for (let index = 0; index < this.signs.length; index++) {
      const read = this.readers[index]!
      const order = compare(read(a), read(b))
      if (order !== 0) return order * this.signs[index]!
    }
    return 0
  }
}

function compare(a: unknown, b: unknown): number {
  if (a === b) return 0
  // The difference is NaN, which counts as false, if either is.
  return (typeof a === 'number' && typeof b === 'number' && a - b) || compareValues(a, b)
}

function readerOf(field: string): (object: AnyRecord) => unknown {
  if (field in Object.prototype) return (object) => (Object.hasOwn(object, field) ? canonical(object[field]) : null)
  return (object) => canonical(object[field])
}

/** One form for values that are equal as keys, so that they are also equal in order. */
function canonical(value: unknown): unknown {
  if (typeof value !== 'object') return value ?? null
  if (Array.isArray(value)) return value.map(canonical)
  if (!isPlainObject(value)) return value
  const names = Object.keys(value).sort()
  return Object.fromEntries(names.map((name) => [name, canonical(value[name])]))
}
