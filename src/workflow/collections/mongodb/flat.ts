import type { AnyRecord } from '../../../records/record.js'
import { isNameable } from './fields.js'

const FLAT_BYTES_MAX = 1024 * 1024
/** A type, the end of the name, and a number or the frame of a string. */
const FIELD_BYTES = 10

/**
 * Most objects hold only plain values, which the driver can take as they are, with no copy into a Map and no exact
 * measure. This gives about the size of such an object as BSON, and undefined for any other.
 */
export function flatMeasurer(): (object: AnyRecord) => number | undefined {
  const checked: string[] = []
  return (object) => {
    let bytes = 2 * FIELD_BYTES
    let at = 0
    for (const name in object) {
      if (checked[at] !== name && (!isNameable(name) || name === '__proto__')) return undefined
      checked[at++] = name
      const value = object[name]
      if (typeof value === 'string') {
        if (!value.isWellFormed()) return undefined
        bytes += value.length
      } else if (
        typeof value !== 'number' &&
        typeof value !== 'boolean' &&
        value !== null &&
        !(value instanceof Date)
      ) {
        return undefined
      }
      bytes += FIELD_BYTES + name.length
    }
    return bytes <= FLAT_BYTES_MAX ? bytes : undefined
  }
}
