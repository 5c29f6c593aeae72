// The hot loop of NDJSON output, tuned on Nexmark's q0 in bench/.
import { ByteWriter, type DirectBuffer } from '../../records/bytes.js'
import type { AnyRecord } from '../../records/record.js'
import { stringify } from '../../records/text.js'

const QUOTE = 0x22
const MINUS = 0x2d
const BACKSLASH = 0x5c
const CLOSE_AND_BREAK = 0x0a7d
const LABELS_MAX = 4096
/** Beyond this a call into the runtime is quicker than a loop. */
const LOOPED_LENGTH_MAX = 24
/** Holds any number, a string's quotes, the end of a line, and what a word writes past its text. */
const SPARE_BYTES = 48
/** The digits of 0000 to 9999, each as one word. */
const FOUR_DIGITS = new Int32Array(10_000)
for (let value = 0; value < FOUR_DIGITS.length; value++) {
  for (let rest = value, place = 3; place >= 0; place--, rest = (rest / 10) | 0)
    FOUR_DIGITS[value]! |= (0x30 + (rest % 10)) << (8 * place)
}

/** What comes before a field's value, such as `,"price":`, padded to whole words. */
interface Label {
  name: string
  length: number
  words: Int32Array
}

/** Writes the same as `stringify` and a line break, but a flat record goes straight to bytes. */
export class JsonLines {
  readonly #out = new ByteWriter(1 << 16)
  #view = viewOf(this.#out.buffer)
  #size = this.#out.buffer.length
  /** By name: as a record's first field, and as a later one. */
  readonly #labels = [new Map<string, Label>(), new Map<string, Label>()] as const
  /** By place in the record: those that were used last. */
  readonly #latest: Label[] = []

  /** Throws for a record that has no text form, and then leaves nothing of it. */
  add(record: AnyRecord): void {
    const out = this.#out
    const start = out.length
    if (this.#addFlat(record)) return
    out.length = start
    this.#text(`${stringify(record)}\n`)
  }

  /** The lines so far. They hold until the next is added. */
  take(): Buffer {
    const lines = this.#out.view()
    this.#out.length = 0
    return lines
  }

  #addFlat(record: AnyRecord): boolean {
    const out = this.#out
    let at = out.length
    let place = 0
    for (const name in record) {
      let label = this.#latest[place]
      if (label === undefined || label.name !== name) {
        // Such a name may make the record look like a wrapper.
        if (name.startsWith('$')) return false
        label = this.#latest[place] = this.#labelFor(name, place)
      }
      const value = record[name]
      const bytesMax = label.length + SPARE_BYTES + (typeof value === 'string' ? 6 * value.length : 0)
      if (at + bytesMax > this.#size) this.#reserve(at, bytesMax)
      const view = this.#view
      const { words } = label
      for (let word = 0; word < words.length; word++) view.setInt32(at + 4 * word, words[word]!, true)
      at += label.length
      if (typeof value === 'string') at = putString(out.buffer, view, at, value)
      else if (typeof value === 'number') at = putNumber(view, at, value)
      else if (typeof value === 'boolean' || value === null) at = putAscii(view, at, `${value}`)
      else return false
      place++
    }
    if (place === 0) return false
    this.#view.setInt16(at, CLOSE_AND_BREAK, true)
    out.length = at + 2
    return true
  }

  #reserve(used: number, bytes: number): void {
    const out = this.#out
    out.length = used
    out.reserve(bytes)
    this.#view = viewOf(out.buffer)
    this.#size = out.buffer.length
  }

  #labelFor(name: string, place: number): Label {
    const labels = this.#labels[place === 0 ? 0 : 1]
    if (labels.size === LABELS_MAX) labels.clear()
    if (!labels.has(name)) labels.set(name, labelOf(name, place))
    return labels.get(name)!
  }

  #text(text: string): void {
    const out = this.#out
    if (out.length + 3 * text.length > this.#size) this.#reserve(out.length, 3 * text.length)
    out.length += out.buffer.write(text, out.length)
  }
}

// Each of these writes at `start`, and gives where its text ends.

function putString(buffer: Buffer, view: DataView, start: number, value: string): number {
  const end = start + 1 + value.length
  if (value.length <= LOOPED_LENGTH_MAX) {
    for (let index = 0; index < value.length; index++) {
      const unit = value.charCodeAt(index)
      if (unit < 0x20 || unit > 0x7f || unit === QUOTE || unit === BACKSLASH) return putEscaped(buffer, start, value)
      view.setUint8(start + 1 + index, unit)
    }
  } else if ((buffer as DirectBuffer).utf8Write(value, start + 1) !== value.length || needsEscape(view, start + 1, end))
    return putEscaped(buffer, start, value)
  view.setUint8(start, QUOTE)
  view.setUint8(end, QUOTE)
  return end + 1
}

function putEscaped(buffer: Buffer, start: number, value: string): number {
  return start + (buffer as DirectBuffer).utf8Write(JSON.stringify(value), start)
}

/** Of four or more bytes of ASCII, a word at a time: a subtraction sets the top bit of a byte that is below its mark. */
function needsEscape(view: DataView, start: number, end: number): boolean {
  let below = 0
  for (let at = start; at < end; at += 4) {
    const word = view.getInt32(Math.min(at, end - 4), true)
    below |= (word - 0x20202020) | ((word ^ 0x22222222) - 0x01010101) | ((word ^ 0x5c5c5c5c) - 0x01010101)
  }
  return (below & 0x80808080) !== 0
}

function putNumber(view: DataView, start: number, value: number): number {
  const size = Math.abs(value)
  if (!(size < 2 ** 53) || (value === 0 && 1 / value < 0)) return putAscii(view, start, stringify(value))
  if (Math.floor(size) !== size) return putAscii(view, start, `${value}`)
  if (value < 0) view.setUint8(start, MINUS)
  const first = value < 0 ? start + 1 : start
  if (size < 1e8) return putDigits(view, first, size | 0)
  const high = Math.floor(size / 1e8)
  const low = (size - high * 1e8) | 0
  const at = putDigits(view, first, high | 0)
  view.setInt32(at, FOUR_DIGITS[(low / 10_000) | 0]!, true)
  view.setInt32(at + 4, FOUR_DIGITS[low % 10_000]!, true)
  return at + 8
}

/** Of a whole number below 10^8. */
function putDigits(view: DataView, start: number, value: number): number {
  const high = (value / 10_000) | 0
  const lead = high > 0 ? high : value
  const zeros = lead > 999 ? 0 : lead > 99 ? 1 : lead > 9 ? 2 : 3
  const at = start + 4 - zeros
  view.setInt32(start, FOUR_DIGITS[lead]! >> (8 * zeros), true)
  if (high === 0) return at
  view.setInt32(at, FOUR_DIGITS[value - 10_000 * high]!, true)
  return at + 4
}

function putAscii(view: DataView, start: number, text: string): number {
  for (let index = 0; index < text.length; index++) view.setUint8(start + index, text.charCodeAt(index))
  return start + text.length
}

function viewOf(buffer: Buffer): DataView {
  return new DataView(buffer.buffer, buffer.byteOffset, buffer.length)
}

function labelOf(name: string, place: number): Label {
  const text = Buffer.from(`${place === 0 ? '{' : ','}${JSON.stringify(name)}:`)
  const words = new Int32Array(Math.ceil(text.length / 4))
  text.copy(new Uint8Array(words.buffer))
  return { name, length: text.length, words }
}
