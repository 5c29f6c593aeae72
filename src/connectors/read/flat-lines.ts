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
  /** For each field, the text before its value: its length, and its words. The last word overlaps the one before. */
  readonly leads: Int32Array
}

/** The form of lines like the one that gave this record, if it is flat. */
export function formLike(record: AnyRecord, line: string): LineForm | undefined {
  const names = Object.keys(record)
  const flat = Object.values(record).every((value) => typeof value !== 'object' || value === null)
  if (!flat || names.length === 0 || names.length > FIELDS_MAX) return undefined
  // A name with "$" may make the record a wrapper, such as {"$date": …}.
  if (names.some((name) => name.length > NAME_LENGTH_MAX || name.startsWith('$'))) return undefined
  const space = line.startsWith(`{${JSON.stringify(names[0])}: `) ? ' ' : ''
  const leads = names.flatMap((name, index) => {
    const lead = Buffer.from(`${index === 0 ? '{' : `,${space}`}${JSON.stringify(name)}:${space}`)
    const places = Array.from({ length: Math.ceil(lead.length / 4) }, (_, word) => Math.min(4 * word, lead.length - 4))
    return [lead.length, ...places.map((place) => lead.readInt32LE(place))]
  })
  return { names, leads: Int32Array.from(leads) }
}

/** Adds the line at `start` as a row, if it has this form. Gives where the next line starts. The text ends in LF. */
export function scanLine(into: ScannedRecords, form: LineForm, start: number): number {
  const { bytes, view } = into
  const { types, numbers, ends } = into.cells
  const { leads } = form
  const { length } = bytes
  let at = start
  for (let lead = 0, cell = into.cellCount; lead < leads.length; cell++) {
    const valueAt = at + leads[lead++]!
    if (valueAt >= length) return NO_MATCH
    for (; at + 4 < valueAt; at += 4) if (view.getInt32(at, true) !== leads[lead++]) return NO_MATCH
    if (view.getInt32(valueAt - 4, true) !== leads[lead++]) return NO_MATCH
    at = valueAt
    const first = bytes[at]!
    if (first === QUOTE) {
      types[cell] = STRING
      numbers[cell] = ++at
      at = plainEnd(bytes, view, at)
      if (bytes[at] !== QUOTE) return NO_MATCH
      ends[cell] = at++
    } else if (first <= ZERO + 9) {
      const from = first === MINUS ? ++at : at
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
      types[cell] = NUMBER
      numbers[cell] = first === MINUS ? -value : value
    } else {
      const word = at + 5 < length ? view.getInt32(at, true) : 0
      const isFalse = word === FALS_WORD && bytes[at + 4] === 0x65
      if (word !== TRUE_WORD && word !== NULL_WORD && !isFalse) return NO_MATCH
      types[cell] = word === NULL_WORD ? NULL : BOOLEAN
      numbers[cell] = word === TRUE_WORD ? 1 : 0
      at += isFalse ? 5 : 4
    }
  }
  if (bytes[at] !== CLOSE) return NO_MATCH
  at += bytes[at + 1] === CR ? 2 : 1
  if (bytes[at] !== LF) return NO_MATCH
  into.addRow(form)
  return at + 1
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
