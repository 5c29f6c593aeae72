// The hot loop of NDJSON output, tuned on Nexmark's q0 in bench/.
import { ByteWriter } from '../../records/bytes.js'
import type { AnyRecord } from '../../records/record.js'
import { stringify } from '../../records/text.js'

const LF = 0x0a
const QUOTE = 0x22
const MINUS = 0x2d
const ZERO = 0x30
const BACKSLASH = 0x5c
const CLOSE = 0x7d
const BILLION = 1e9
const LABELS_MAX = 4096
/** Beyond this the runtime is quicker than a loop. */
const LOOPED_LENGTH_MAX = 256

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
    let place = 0
    for (const name in record) {
      let label = this.#latest[place]
      if (label?.name !== name) {
        // Such a name may make the record look like a wrapper.
        if (name.startsWith('$')) return false
        label = this.#latest[place] = this.#labelFor(name, place)
      }
      this.#label(label)
      const value = record[name]
      if (typeof value === 'string') {
        if (!this.#plainString(value)) this.#text(JSON.stringify(value))
      } else if (Number.isSafeInteger(value) && !Object.is(value, -0)) this.#integer(value as number)
      else if (typeof value === 'number' || typeof value === 'boolean' || value === null) this.#word(value)
      else return false
      place++
    }
    this.#out.byte(CLOSE)
    this.#out.byte(LF)
    return place > 0
  }

  #labelFor(name: string, place: number): Label {
    const labels = this.#labels[place === 0 ? 0 : 1]
    if (labels.size === LABELS_MAX) labels.clear()
    if (!labels.has(name)) labels.set(name, labelOf(name, place))
    return labels.get(name)!
  }

  #label({ length, words }: Label): void {
    const out = this.#out
    out.reserve(4 * words.length)
    if (this.#view.byteLength !== out.buffer.length) this.#view = viewOf(out.buffer)
    const view = this.#view
    for (let word = 0; word < words.length; word++) view.setInt32(out.length + 4 * word, words[word]!, true)
    out.length += length
  }

  /** False, with nothing written, unless it is short ASCII that needs no escape. */
  #plainString(value: string): boolean {
    const { length } = value
    if (length > LOOPED_LENGTH_MAX) return false
    const out = this.#out
    out.reserve(length + 2)
    const { buffer } = out
    let at = out.length
    buffer[at++] = QUOTE
    for (let index = 0; index < length; index++) {
      const unit = value.charCodeAt(index)
      if (unit < 0x20 || unit > 0x7f || unit === QUOTE || unit === BACKSLASH) return false
      buffer[at++] = unit
    }
    buffer[at++] = QUOTE
    out.length = at
    return true
  }

  /** In two halves, each of which fits 32 bits. */
  #integer(value: number): void {
    if (value < 0) this.#out.byte(MINUS)
    const size = Math.abs(value)
    const high = Math.floor(size / BILLION)
    if (high > 0) this.#digits(high | 0, 1)
    this.#digits((size - high * BILLION) | 0, high > 0 ? 9 : 1)
  }

  #digits(value: number, countMin: number): void {
    const out = this.#out
    let count = 1
    for (let power = 10; power <= value; power *= 10) count++
    count = Math.max(count, countMin)
    out.reserve(count)
    const { buffer, length: start } = out
    for (let at = start + count - 1, rest = value; at >= start; at--) {
      const next = (rest / 10) | 0
      buffer[at] = ZERO + rest - 10 * next
      rest = next
    }
    out.length = start + count
  }

  #word(value: number | boolean | null): void {
    const text =
      typeof value === 'number' && !(Math.abs(value) < 2 ** 53 && value !== 0) ? stringify(value) : `${value}`
    for (let index = 0; index < text.length; index++) this.#out.byte(text.charCodeAt(index))
  }

  #text(text: string): void {
    const out = this.#out
    out.reserve(3 * text.length)
    out.length += out.buffer.write(text, out.length)
  }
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
