import { limits } from '../model/limits.js'
import { type AnyRecord, isPlainObject, setField } from './record.js'

let left = 0

/** A deep copy, or undefined if the value holds more than `valuesMax` values. What cannot be stored is shared. */
export function copyWithin<T extends object>(value: T, valuesMax: number): T | undefined {
  left = valuesMax
  const copy = copyOf(value, 0)
  return left < 0 ? undefined : (copy as T)
}

export function deepCopy<T>(value: T): T {
  left = Number.POSITIVE_INFINITY
  return copyOf(value, 0) as T
}

function copyOf(value: unknown, depth: number): unknown {
  if (--left < 0 || typeof value !== 'object' || value === null) return value
  if (depth > limits.nestingMax) {
    // It contains itself, or will be refused anyway.
    left = -1
    return value
  }
  if (isPlainObject(value)) {
    // A spread copies flat fields at once, and takes no more memory than they need.
    const copy: AnyRecord = { ...value }
    for (const name in copy) {
      const field = copy[name]
      if (typeof field === 'object' && field !== null) setField(copy, name, copyOf(field, depth + 1))
      else left--
      if (left < 0) break
    }
    return copy
  }
  if (value instanceof Date) return new Date(value.getTime())
  if (Array.isArray(value)) return fits(value.length) ? value.map((item) => copyOf(item, depth + 1)) : value
  if (value.constructor === Set) {
    const set = value as Set<unknown>
    return fits(set.size) ? new Set(Array.from(set, (item) => copyOf(item, depth + 1))) : value
  }
  if (value.constructor === Map) {
    const map = value as Map<unknown, unknown>
    if (!fits(map.size)) return value
    const copy = new Map<unknown, unknown>()
    for (const [key, item] of map) copy.set(copyOf(key, depth + 1), copyOf(item, depth + 1))
    return copy
  }
  if (ArrayBuffer.isView(value) && !(value instanceof DataView)) {
    left -= value.byteLength >>> 6
    // A Buffer's own `slice` makes a view.
    return left < 0 ? value : Uint8Array.prototype.slice.call(value)
  }
  return value
}

function fits(values: number): boolean {
  if (values > left) left = -1
  return left >= 0
}
