import { Binary, BSON, DBRef, Decimal128, ObjectId, UUID } from 'mongodb'
import { ValueError } from '../../model/errors.js'
import { type AnyRecord, isPlainObject, setField } from '../../records/record.js'
import { fieldPart, Refusal } from '../../records/value-error.js'
import { integerOf } from '../database/reading.js'

/** With these the driver rounds no Long, and rewrites no pattern. */
export const EXACT = { useBigInt64: true, bsonRegExp: true }

// biome-ignore format: one list
const WRAPPERS = new Set([
  '$oid', '$numberDecimal', '$numberLong', '$numberInt', '$numberDouble', '$binary', '$uuid', '$date', '$timestamp',
  '$regularExpression', '$minKey', '$maxKey', '$code', '$symbol',
])

/** A value as the driver must be given it. Throws a `ValueError` for one that the driver would alter. */
export function toBson(value: unknown, extendedJson: boolean, root: string): unknown {
  try {
    return encode(value, extendedJson)
  } catch (error) {
    throw error instanceof Refusal ? error.toError(root) : error
  }
}

function encode(value: unknown, extendedJson: boolean): unknown {
  if (typeof value === 'string' && !value.isWellFormed()) {
    throw new Refusal('has half of a surrogate pair, which MongoDB cannot hold. Mend it with toWellFormed().')
  }
  if (typeof value === 'bigint' && BigInt.asIntN(64, value) !== value) {
    throw new Refusal('is a bigint of more than 64 bits, which MongoDB cannot hold. Write it as text.')
  }
  if (Array.isArray(value)) return value.map((item, index) => encodeAt(index, item, extendedJson))
  if (!isPlainObject(value)) return value
  const fields = Object.keys(value)
  if (extendedJson && fields.length === 1 && WRAPPERS.has(fields[0]!)) return unwrapped(value)
  // In a Map, a field named "_bsontype" or "__proto__" means nothing to the driver.
  const document = new Map<string, unknown>()
  for (const field of fields) {
    if (field.includes('\0') || !field.isWellFormed()) {
      throw new Refusal(`has the field ${JSON.stringify(field)}, a name that MongoDB cannot hold. Rename it.`)
    }
    document.set(field, encodeAt(field, value[field], extendedJson))
  }
  return document
}

function encodeAt(part: string | number, value: unknown, extendedJson: boolean): unknown {
  try {
    return encode(value, extendedJson)
  } catch (error) {
    if (error instanceof Refusal) error.path.push(typeof part === 'string' ? fieldPart(part) : `[${part}]`)
    throw error
  }
}

function unwrapped(wrapper: AnyRecord): unknown {
  try {
    const value = BSON.EJSON.deserialize(wrapper, { relaxed: false })
    if (value instanceof Date && Number.isNaN(value.getTime())) throw new ValueError('It is no date')
    return value
  } catch (error) {
    throw new Refusal(`is not valid Extended JSON: ${(error as Error).message}.`)
  }
}

/** A value as a record holds it. Changes objects in place. */
export function fromBson(value: unknown, extendedJson: boolean): unknown {
  if (typeof value === 'bigint') return extendedJson ? value : integerOf(value)
  if (value === undefined) return null
  if (typeof value !== 'object' || value === null || value instanceof Date) return value
  if (Array.isArray(value)) return value.map((item) => fromBson(item, extendedJson))
  if (isPlainObject(value)) {
    for (const field of Object.keys(value)) setField(value, field, fromBson(value[field], extendedJson))
    return value
  }
  if (value instanceof DBRef) return fromBson(value.toJSON(), extendedJson)
  if (value instanceof Binary && value.sub_type === Binary.SUBTYPE_DEFAULT) return value.value()
  const hasText = value instanceof ObjectId || value instanceof Decimal128 || value instanceof UUID
  return hasText && !extendedJson ? value.toString() : BSON.EJSON.serialize(value, { relaxed: false })
}
