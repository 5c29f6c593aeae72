// The hot loop of `emit`, tuned on bench/wordcount.ts. Strings become numbers or bytes at once and are compared as such:
// a Map of them costs several cache misses a lookup, and keeps them alive into the old generation.
import { ByteWriter, type DirectBuffer } from '../bytes.js'
import { grown } from './numbers.js'

/** No UTF-8 holds this byte. It starts a string with a lone surrogate, which follows as UTF-16. */
export const UTF16_MARK = 0xff

/** ASCII up to this length fits in the three words of a place in the table. */
const PACKED_LENGTH_MAX = 12
// Up to this length a loop beats a call into the runtime.
const SHORT = 20
/** A longer string is stored each time, and so counts in full towards each record's size. */
const SHARED_BYTES_MAX = 1024
const TRIAL_ROWS = 2048
/** Packed strings are looked up so many at a time, so that their cache misses overlap. */
const WAITING_MAX = 128
// Differs in each thread, so that no input can be made to collide. Never stored.
const SEED = (Math.random() * 2 ** 32) | 0

function mix(hash: number, word: number): number {
  const product = Math.imul(hash ^ word, 0x9e3779b1)
  return product ^ (product >>> 15)
}

function hashOf(first: number, second: number, third: number): number {
  return mix(mix(mix(SEED, first), second), third) >>> 2
}

/** Up to four bytes from `start`, each plus one so that 0 means none; -1 if one is not ASCII. */
function packBytes(view: DataView, start: number, end: number): number {
  if (start >= end) return 0
  const mask = end - start < 4 ? (1 << (8 * (end - start))) - 1 : -1
  const word = view.getInt32(start, true) & mask
  return (word & 0x80808080) === 0 ? (word + 0x01010101) & mask : -1
}

interface Utf8Text {
  view: DataView
  isAscii: boolean
}

/** A column of strings: the distinct ones, and each row's code. It stops looking for repeats when there are hardly any. */
export class Dictionary {
  /** The strings, one after another. */
  readonly text = new ByteWriter(64)
  /** Where each starts in `text`, and where the last one ends. */
  starts = new Int32Array(16)
  /** By row, once `flush` has been called. */
  codes = new Int32Array(0)
  ascii = true
  /** Only written, which keeps the compiler from dropping the reads that make it. */
  lookedAhead = 0
  private size = 0
  /** Four words a place: a packed string, or else a hash, a length and -1; then its code plus one. */
  private table = new Int32Array(64)
  private places = 0
  /** Four words each: a packed string and its row. */
  private readonly waiting = new Int32Array(4 * WAITING_MAX)
  private readonly hashes = new Int32Array(WAITING_MAX)
  private waitingWords = 0
  private asked = 0
  private sharing = true
  /** The last batch had hardly a repeat. */
  private wasUnique = false
  private view: DataView | undefined = undefined
  private viewed: Buffer | undefined = undefined

  clear(): void {
    this.wasUnique = !this.sharing
    this.text.length = this.size = this.places = this.asked = this.waitingWords = 0
    this.ascii = this.sharing = true
    this.table.fill(0)
  }

  /** Returns about how many bytes the column has grown by. */
  put(row: number, value: string): number {
    this.open(row)
    if (value.length <= PACKED_LENGTH_MAX && this.sharing) {
      // As `packBytes` would give them. One loop for all three words is guessed wrong only once.
      let first = 0
      let second = 0
      let third = 0
      let all = 0
      for (let index = value.length - 1; index >= 0; index--) {
        const unit = value.charCodeAt(index)
        all |= unit
        third = (third << 8) | (second >>> 24)
        second = (second << 8) | (first >>> 24)
        first = (first << 8) | (unit + 1)
      }
      if (all <= 127) return this.putPacked(row, first, second, third)
    }
    return this.settle() + this.putWritten(row, this.encode(value))
  }

  /** As `put`, for a string in UTF-8. Up to three bytes past its end are read. */
  putBytes(row: number, { view, isAscii }: Utf8Text, start: number, end: number): number {
    this.open(row)
    if (end - start <= PACKED_LENGTH_MAX && this.sharing) {
      const first = packBytes(view, start, end)
      const second = packBytes(view, start + 4, end)
      const third = packBytes(view, start + 8, end)
      if (first !== -1 && second !== -1 && third !== -1) return this.putPacked(row, first, second, third)
    }
    const flushed = this.settle()
    const { text } = this
    text.reserve(end - start + 4)
    const words = this.words()
    for (let from = start, to = text.length; from < end; from += 4, to += 4)
      words.setInt32(to, view.getInt32(from, true), true)
    if (!isAscii) for (let at = start; at < end && this.ascii; at++) this.ascii = view.getInt8(at) >= 0
    return flushed + this.putWritten(row, end - start)
  }

  private open(row: number): void {
    if (row === this.codes.length) this.codes = grown(this.codes)
    const trialRows = this.wasUnique ? TRIAL_ROWS / 8 : TRIAL_ROWS
    if (++this.asked === trialRows) this.judge()
  }

  private judge(): void {
    this.flush()
    // A shorter trial meets fewer repeats in proportion.
    this.sharing = this.asked - this.size >= (this.asked * this.asked * 0.06) / TRIAL_ROWS
  }

  /** The row may be waiting still, from a record that was taken back. */
  private settle(): number {
    return this.waitingWords > 0 ? this.flush() : 0
  }

  private words(): DataView {
    const { buffer } = this.text
    if (this.viewed !== buffer) [this.viewed, this.view] = [buffer, new DataView(buffer.buffer)]
    return this.view!
  }

  private putPacked(row: number, first: number, second: number, third: number): number {
    const { waiting, waitingWords: at } = this
    waiting[at] = first
    waiting[at + 1] = second
    waiting[at + 2] = third
    waiting[at + 3] = row
    this.hashes[at >> 2] = hashOf(first, second, third)
    this.waitingWords += 4
    return this.waitingWords === waiting.length ? 2 + this.flush() : 2
  }

  /** Gives the waiting strings their codes. Returns the bytes that the new ones take. */
  flush(): number {
    const { waiting, waitingWords, text } = this
    const before = text.length + 2 * this.size
    const { hashes, table } = this
    const mask = table.length - 4
    let seen = 0
    for (let index = 0; index < waitingWords >> 2; index++) seen |= table[hashes[index]! & mask]!
    this.lookedAhead = seen & 1
    for (let at = 0; at < waitingWords; at += 4) {
      const first = waiting[at]!
      const second = waiting[at + 1]!
      const third = waiting[at + 2]!
      const place = this.find(hashes[at >> 2]! & (this.table.length - 4), first, second, third)
      const found = this.table[place + 3]!
      this.codes[waiting[at + 3]!] = found > 0 ? found - 1 : this.share(place, first, second, third, this.unpack(at))
    }
    this.waitingWords = 0
    return text.length + 2 * this.size - before
  }

  /** For a string that stands just past the end of `text`. */
  private putWritten(row: number, bytes: number): number {
    const known = this.size
    const code = this.sharing && bytes <= SHARED_BYTES_MAX ? this.codeOfBytes(bytes) : this.keep(bytes)
    this.codes[row] = code
    return code < known ? 2 : 4 + bytes
  }

  /** Writes the string just past the end of `text`, where it stays only if it is kept. Returns its bytes. */
  private encode(value: string): number {
    const { text } = this
    const { length } = value
    text.reserve(3 * length + 1)
    const { buffer, length: start } = text
    if (length <= SHORT) {
      let all = 0
      for (let index = 0; index < length; index++) {
        const unit = value.charCodeAt(index)
        buffer[start + index] = unit
        all |= unit
      }
      if (all <= 127) return length
    }
    const bytes = (buffer as DirectBuffer).utf8Write(value, start)
    if (bytes === length) return bytes
    this.ascii = false
    if (value.isWellFormed()) return bytes
    buffer[start] = UTF16_MARK
    return 1 + buffer.write(value, start + 1, 'utf16le')
  }

  /** As `encode`, for a waiting string. */
  private unpack(at: number): number {
    const { text, waiting } = this
    text.reserve(PACKED_LENGTH_MAX)
    let end = text.length
    for (let part = at; part < at + 3; part++) {
      for (let word = waiting[part]!; word !== 0; word >>>= 8) text.buffer[end++] = (word & 0xff) - 1
    }
    return end - text.length
  }

  private codeOfBytes(bytes: number): number {
    const { table, starts } = this
    const { buffer, length: start } = this.text
    let hash = SEED
    const words = this.words()
    const inWords = bytes & ~3
    for (let at = start; at < start + inWords; at += 4) hash = mix(hash, words.getInt32(at, true))
    for (let at = start + inWords; at < start + bytes; at++) hash = mix(hash, buffer[at]!)
    for (let place = this.home(hash, bytes, -1); ; place = (place + 4) & (table.length - 4)) {
      place = this.find(place, hash, bytes, -1)
      const code = table[place + 3]! - 1
      if (code < 0) return this.share(place, hash, bytes, -1, bytes)
      const other = starts[code]!
      let index = 0
      while (index < inWords && words.getInt32(other + index, true) === words.getInt32(start + index, true)) index += 4
      while (index < bytes && buffer[other + index] === buffer[start + index]) index++
      if (index === bytes) return code
    }
  }

  private home(first: number, second: number, third: number): number {
    return hashOf(first, second, third) & (this.table.length - 4)
  }

  /** The first place from `from` on that holds these words, or is free. */
  private find(from: number, first: number, second: number, third: number): number {
    const { table } = this
    let place = from
    while (
      table[place + 3] !== 0 &&
      (table[place] !== first || table[place + 1] !== second || table[place + 2] !== third)
    ) {
      place = (place + 4) & (table.length - 4)
    }
    return place
  }

  private keep(bytes: number): number {
    if (this.size + 1 === this.starts.length) this.starts = grown(this.starts)
    this.text.length += bytes
    this.starts[++this.size] = this.text.length
    return this.size - 1
  }

  private share(place: number, first: number, second: number, third: number, bytes: number): number {
    const code = this.keep(bytes)
    this.set(place, first, second, third, code + 1)
    if (++this.places * 8 > this.table.length) this.grow()
    return code
  }

  private set(place: number, first: number, second: number, third: number, found: number): void {
    const { table } = this
    table[place] = first
    table[place + 1] = second
    table[place + 2] = third
    table[place + 3] = found
  }

  private grow(): void {
    const old = this.table
    this.table = new Int32Array(old.length * 2)
    for (let from = 0; from < old.length; from += 4) {
      if (old[from + 3] === 0) continue
      let place = this.home(old[from]!, old[from + 1]!, old[from + 2]!)
      while (this.table[place + 3] !== 0) place = (place + 4) & (this.table.length - 4)
      this.set(place, old[from]!, old[from + 1]!, old[from + 2]!, old[from + 3]!)
    }
  }
}
