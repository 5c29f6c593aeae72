import type { AnyRecord } from '../records/record.js'

/** The MongoDB types that a record can hold. */
export type TypeName = 'double' | 'string' | 'object' | 'array' | 'binData' | 'bool' | 'date' | 'null' | 'int' | 'long'

export const NUMBER_TYPES: readonly TypeName[] = ['int', 'long', 'double']

const HELD: [TypeName, number][] = [
  ['double', 1],
  ['string', 2],
  ['object', 3],
  ['array', 4],
  ['binData', 5],
  ['bool', 8],
  ['date', 9],
  ['null', 10],
  ['int', 16],
  ['long', 18],
]

const NEVER_HELD: [string, number][] = [
  ['undefined', 6],
  ['objectId', 7],
  ['regex', 11],
  ['dbPointer', 12],
  ['javascript', 13],
  ['symbol', 14],
  ['javascriptWithScope', 15],
  ['timestamp', 17],
  ['decimal', 19],
  ['minKey', -1],
  ['maxKey', 127],
]

export const TYPE_ALIASES: readonly string[] = ['number', ...HELD.map(([name]) => name)]

/** What a name or number in `$type` selects: nothing for a type that no record holds, `undefined` for no type at all. */
export function typesNamed(alias: unknown): readonly TypeName[] | undefined {
  if (alias === 'number') return NUMBER_TYPES
  const isMeant = ([name, code]: [string, number]): boolean => alias === name || alias === code
  const held = HELD.find(isMeant)
  if (held !== undefined) return [held[0]]
  return NEVER_HELD.some(isMeant) ? [] : undefined
}

/** The type that MongoDB's Node.js driver would store the value as. */
export function typeOf(value: unknown): TypeName {
  switch (typeof value) {
    case 'number':
      return Object.is(value | 0, value) ? 'int' : 'double'
    case 'bigint':
      return 'long'
    case 'string':
      return 'string'
    case 'boolean':
      return 'bool'
  }
  if (value === null || value === undefined) return 'null'
  if (Array.isArray(value)) return 'array'
  if (value instanceof Date) return 'date'
  return value instanceof Uint8Array ? 'binData' : 'object'
}

export function isNumeric(value: unknown): value is number | bigint {
  return typeof value === 'number' || typeof value === 'bigint'
}

/** Whether a value from a record has fields. */
export function hasFields(value: unknown): value is AnyRecord {
  return typeof value === 'object' && typeOf(value) === 'object'
}
