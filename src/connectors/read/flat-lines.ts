// The hot loop of NDJSON input, tuned on both jobs in bench/. Lines mostly repeat one flat shape, and reading that
// straight from the bytes is about three times as fast as JSON.parse. Any line that is not plainly of it is left to that.
import type { DirectBuffer } from '../../records/bytes.js'
import type { AnyRecord } from '../../records/record.js'
import { CR, LF } from './cursor.js'

const FIELDS_MAX = 64
/** With more digits, a number's value might not be exact. */
const DIGITS_MAX = 15
const POWERS_OF_TEN = Array.from({ length: DIGITS_MAX + 1 }, (_, power) => Number(`1e${power}`))
const QUOTE = 0x22
const MINUS = 0x2d
const POINT = 0x2e
const ZERO = 0x30
const BACKSLASH = 0x5c
const CLOSE = 0x7d
const [TRUE, NULL, FALS] = ['true', 'null', 'fals'].map((word) => Buffer.from(word).readInt32LE())

/** Reads the values of one line, from valid UTF-8 that ends in a line break. */
export class Scanner {
  readonly view: DataView
  at = 0

  constructor(
    readonly bytes: Buffer,
    /** The same bytes as text, if they are all ASCII. */
    private readonly ascii: string | undefined,
  ) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
  }

  /** Undefined for anything but a plain number, string, boolean or null. */
  value(start: number): unknown {
    const first = this.bytes[start]!
    if (first === QUOTE) return this.string(start + 1)
    if (first <= ZERO + 9) return first === MINUS ? this.number(start + 1, -1) : this.number(start, 1)
    const word = start + 5 <= this.bytes.length ? this.view.getInt32(start, true) : 0
    this.at = start + (word === FALS ? 5 : 4)
    return word === TRUE
      ? true
      : word === NULL
        ? null
        : word === FALS && this.bytes[start + 4] === 0x65
          ? false
          : undefined
  }

  /** Moves past the closing brace and the line break, if that is what follows. */
  close(): boolean {
    const { bytes, at } = this
    if (bytes[at] !== CLOSE) return false
    this.at = at + (bytes[at + 1] === CR ? 3 : 2)
    return bytes[this.at - 1] === LF
  }

  private string(start: number): string | undefined {
    const { bytes } = this
    let end = start
    for (let byte = bytes[end]!; byte !== QUOTE; byte = bytes[++end]!)
      if (byte < 0x20 || byte === BACKSLASH) return undefined
    this.at = end + 1
    return this.ascii === undefined ? (bytes as DirectBuffer).utf8Slice(start, end) : this.ascii.slice(start, end)
  }

  private number(start: number, sign: number): number | undefined {
    const { bytes } = this
    let at = start
    let digits = 0
    for (let digit = bytes[at]! - ZERO; digit >= 0 && digit <= 9; digit = bytes[++at]! - ZERO)
      digits = digits * 10 + digit
    const point = at
    if (point === start || (bytes[start] === ZERO && point > start + 1)) return undefined
    if (bytes[point] === POINT) {
      for (let digit = bytes[++at]! - ZERO; digit >= 0 && digit <= 9; digit = bytes[++at]! - ZERO)
        digits = digits * 10 + digit
      this.at = at
      // Both are exact, so their quotient is the nearest number, as JSON.parse would give.
      return at === point + 1 || at - start - 1 > DIGITS_MAX
        ? undefined
        : (sign * digits) / POWERS_OF_TEN[at - point - 1]!
    }
    this.at = at
    return at - start > DIGITS_MAX ? undefined : sign * digits
  }
}

/** Gives the record of the line at `scanner.at` and moves past it, or gives undefined and leaves `at` anywhere. */
export type FlatReader = (scanner: Scanner) => AnyRecord | undefined

/** By their code. Each body of a request is read on its own, and a new function would start uncompiled. */
const readers = new Map<string, FlatReader>()
const READERS_MAX = 64

/** A reader for lines like the one that gave this record. Names enter its code only as numbers and JSON strings. */
export function flatReaderLike(record: AnyRecord, line: string): FlatReader | undefined {
  const names = Object.keys(record)
  const flat = Object.values(record).every((value) => typeof value !== 'object' || value === null)
  // A name with "$" may make the record a wrapper, such as {"$date": …}.
  if (!flat || names.length === 0 || names.length > FIELDS_MAX) return undefined
  if (names.some((name) => name.length > FIELDS_MAX || name.startsWith('$') || name === '__proto__')) return undefined
  const space = line.startsWith(`{${JSON.stringify(names[0])}: `) ? ' ' : ''
  const fields = names.map((name, index) => {
    const lead = Buffer.from(`${index === 0 ? '{' : `,${space}`}${JSON.stringify(name)}:${space}`)
    // The last word overlaps the one before it.
    const places = Array.from({ length: Math.ceil(lead.length / 4) }, (_, word) => Math.min(4 * word, lead.length - 4))
    const differs = places.map((place) => `view.getInt32(at + ${place}, true) !== ${lead.readInt32LE(place)}`)
    return `at = scanner.at; if (at + ${lead.length} >= length || ${differs.join(' || ')}) return
      const v${index} = scanner.value(at + ${lead.length}); if (v${index} === undefined) return`
  })
  const literal = names.map((name, index) => `${JSON.stringify(name)}: v${index}`)
  const body = `const { view } = scanner; const { length } = scanner.bytes; let at
    ${fields.join('\n')}
    if (scanner.close()) return {${literal}}`
  if (readers.size === READERS_MAX) readers.clear()
  if (!readers.has(body)) readers.set(body, new Function('scanner', body) as FlatReader)
  return readers.get(body)
}
