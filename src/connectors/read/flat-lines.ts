// The hot loop of NDJSON input, tuned on bench/congestion.ts and bench/wordcount.ts. Lines mostly repeat a few flat
// forms, whose values can be found in the bytes without making anything. Any other line is left to the full parser.
import { BOOLEAN, NULL, NUMBER, STRING } from '../../records/batch/format.js'
import type { Form, ScannedRecords } from '../../records/batch/scanned.js'
import type { AnyRecord } from '../../records/record.js'
import { CR, LF } from './cursor.js'

export const NO_MATCH = -1
/** Of `,"":0`. */
export const FIELD_BYTES_MIN = 5

const FIELDS_MAX = 64
const NAME_LENGTH_MAX = 64
/** With more digits, a number's value might not be exact. */
const DIGITS_MAX = 15
const POWERS_OF_TEN = Float64Array.from({ length: DIGITS_MAX + 1 }, (_, power) => Number(`1e${power}`))
const QUOTE = 0x22
const MINUS = 0x2d
const POINT = 0x2e
const ZERO = 0x30
const BACKSLASH = 0x5c
const CLOSE = 0x7d
const [TRUE_WORD, NULL_WORD, FALS_WORD] = ['true', 'null', 'fals'].map((word) => Buffer.from(word).readInt32LE())

export interface LineForm extends Form {
  /** Adds the line at `start` as a row, if it has this form. Gives where the next line starts. The text ends in LF. */
  scan(into: ScannedRecords, start: number): number
}

/** By their code. Each body of a request is read on its own, and a new function would start uncompiled. */
const known = new Map<string, LineForm>()
const KNOWN_MAX = 64

/** The form of lines like the one that gave this record, if it is flat. Names enter its code only as numbers. */
export function formLike(record: AnyRecord, line: string): LineForm | undefined {
  const names = Object.keys(record)
  const flat = Object.values(record).every((value) => typeof value !== 'object' || value === null)
  if (!flat || names.length === 0 || names.length > FIELDS_MAX) return undefined
  // A name with "$" may make the record a wrapper, such as {"$date": …}.
  if (names.some((name) => name.length > NAME_LENGTH_MAX || name.startsWith('$'))) return undefined
  const space = line.startsWith(`{${JSON.stringify(names[0])}: `) ? ' ' : ''
  const fields = names.map((name, index) => {
    const lead = Buffer.from(`${index === 0 ? '{' : `,${space}`}${JSON.stringify(name)}:${space}`)
    // The last word overlaps the one before it.
    const places = Array.from({ length: Math.ceil(lead.length / 4) }, (_, word) => Math.min(4 * word, lead.length - 4))
    const differs = places.map((place) => `view.getInt32(at + ${place} | 0, true) !== ${lead.readInt32LE(place)}`)
    return `if (at >= length - ${lead.length} || ${differs.join(' || ')}) return ${NO_MATCH}
      at = ${scannerFor(record[name])}(into, at + ${lead.length} | 0, cell + ${index} | 0)
      if (at < 0) return at`
  })
  const code = `const form = { names, scan(into, at) {
    const { view, bytes: { length }, cellCount: cell } = into
    ${fields.join('\n')}
    return close(into, at, form) } }
    return form`
  if (known.size === KNOWN_MAX && !known.has(code)) known.clear()
  if (!known.has(code))
    known.set(code, new Function('names', 'number', 'other', 'close', code)(names, scanNumber, scanOther, close))
  return known.get(code)
}

/** Either takes any flat value, but is quicker with its own kind. */
function scannerFor(value: unknown): 'number' | 'other' {
  return typeof value === 'number' ? 'number' : 'other'
}

function close(into: ScannedRecords, start: number, form: Form): number {
  const { bytes } = into
  if (bytes[start] !== CLOSE) return NO_MATCH
  const end = bytes[start + 1] === CR ? start + 2 : start + 1
  if (bytes[end] !== LF) return NO_MATCH
  into.addRow(form)
  return end + 1
}

/** Sets the cell, and gives where the value ends. Short, so that it is inlined: it takes only whole numbers itself. */
function scanNumber(into: ScannedRecords, start: number, cell: number): number {
  const { bytes, cells } = into
  let at = start
  let value = 0
  let digit = bytes[at]! - ZERO
  for (; digit >>> 0 <= 9; digit = bytes[at]! - ZERO) {
    value = value * 10 + digit
    at = (at + 1) | 0
  }
  if (at === start || at - start > DIGITS_MAX || digit === POINT - ZERO || (bytes[start] === ZERO && at > start + 1))
    return scanOther(into, start, cell)
  cells.types[cell] = NUMBER
  cells.numbers[cell] = value
  return at
}

function scanOther(into: ScannedRecords, start: number, cell: number): number {
  const { bytes, view, cells } = into
  const first = bytes[start]!
  if (first !== QUOTE) return first <= ZERO + 9 ? scanDecimal(into, start, cell) : scanWord(into, start, cell)
  const end = plainEnd(bytes, view, start + 1)
  cells.types[cell] = STRING
  cells.numbers[cell] = start + 1
  cells.ends[cell] = end
  return bytes[end] === QUOTE ? end + 1 : NO_MATCH
}

function scanDecimal({ bytes, cells }: ScannedRecords, start: number, cell: number): number {
  const from = bytes[start] === MINUS ? start + 1 : start
  let at = from
  let value = 0
  for (let digit = bytes[at]! - ZERO; digit >>> 0 <= 9; digit = bytes[++at]! - ZERO) value = value * 10 + digit
  if (at === from || at - from > DIGITS_MAX || (bytes[from] === ZERO && at > from + 1)) return NO_MATCH
  if (bytes[at] === POINT) {
    const point = at
    for (let digit = bytes[++at]! - ZERO; digit >>> 0 <= 9; digit = bytes[++at]! - ZERO) value = value * 10 + digit
    if (at === point + 1 || at - from - 1 > DIGITS_MAX) return NO_MATCH
    // Both are exact, so their quotient is the nearest number, as JSON.parse would give.
    value /= POWERS_OF_TEN[at - point - 1]!
  }
  cells.types[cell] = NUMBER
  cells.numbers[cell] = from > start ? -value : value
  return at
}

function scanWord({ bytes, view, cells }: ScannedRecords, start: number, cell: number): number {
  const word = start + 5 < bytes.length ? view.getInt32(start, true) : 0
  const isFalse = word === FALS_WORD && bytes[start + 4] === 0x65
  if (word !== TRUE_WORD && word !== NULL_WORD && !isFalse) return NO_MATCH
  cells.types[cell] = word === NULL_WORD ? NULL : BOOLEAN
  cells.numbers[cell] = word === TRUE_WORD ? 1 : 0
  return start + (isFalse ? 5 : 4)
}

/** The first quote, backslash or control character from `start` on. */
function plainEnd(bytes: Buffer, view: DataView, start: number): number {
  let at = start
  for (const last = bytes.length - 4; at <= last; at += 4) {
    const word = view.getInt32(at, true)
    // Each difference borrows into the top bit of the first byte that is such a one.
    const borrows = ((word ^ 0x22222222) - 0x01010101) | ((word ^ 0x5c5c5c5c) - 0x01010101) | (word - 0x20202020)
    const found = borrows & ~word & 0x80808080
    if (found !== 0) return at + ((31 - Math.clz32(found & -found)) >> 3)
  }
  while (bytes[at] !== QUOTE && bytes[at] !== BACKSLASH && bytes[at]! >= 0x20) at++
  return at
}
