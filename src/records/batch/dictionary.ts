// The hot loop of `emit`, tuned on bench/wordcount.ts. Strings become bytes at once and are compared as bytes:
// a Map of them costs several cache misses a lookup, and keeps them alive into the old generation.
import { ByteWriter, type DirectBuffer } from '../bytes.js'
import { grown } from './numbers.js'

/** No UTF-8 holds this byte. It starts a string with a lone surrogate, which follows as UTF-16. */
export const UTF16_MARK = 0xff

// Up to this length a loop beats a call into the runtime.
const SHORT = 20
/** A longer string is stored each time, and so counts in full towards each record's size. */
const SHARED_BYTES_MAX = 1024
const TRIAL_ROWS = 2048
// Differs in each thread, so that no input can be made to collide. Never stored.
const SEED = (Math.random() * 2 ** 32) | 0
const CODE_BITS = 21
const CODE_MASK = (1 << CODE_BITS) - 1

function mix(hash: number, unit: number): number {
  const product = Math.imul(hash ^ unit, 0x9e3779b1)
  return product ^ (product >>> 15)
}

/** The distinct strings of a column. It stops looking for repeats when there are hardly any. */
export class Dictionary {
  /** The strings, one after another. */
  readonly text = new ByteWriter(64)
  /** Where each starts in `text`, and where the last one ends. */
  starts = new Int32Array(16)
  size = 0
  ascii = true
  /** In each place, the top bits of a hash and a code plus one. */
  private table = new Int32Array(32)
  private hashes = new Int32Array(16)
  private asked = 0
  private sharing = true

  clear(): void {
    this.text.length = this.size = this.asked = 0
    this.ascii = this.sharing = true
    this.table.fill(0)
  }

  codeOf(value: string): number {
    if (++this.asked === TRIAL_ROWS && this.size > TRIAL_ROWS * 0.95) this.sharing = false
    const { text } = this
    const { length } = value
    if (length > SHORT) return this.codeOfAny(value)
    text.reserve(length)
    const { buffer, length: start } = text
    let hash = SEED
    for (let index = 0; index < length; index++) {
      const unit = value.charCodeAt(index)
      if (unit > 127) return this.codeOfAny(value)
      buffer[start + index] = unit
      hash = mix(hash, unit)
    }
    return this.settle(length, hash)
  }

  private codeOfAny(value: string): number {
    const { text } = this
    text.reserve(3 * value.length + 1)
    const { buffer, length: start } = text
    let bytes = (buffer as DirectBuffer).utf8Write(value, start)
    if (bytes !== value.length) {
      this.ascii = false
      if (!value.isWellFormed()) {
        buffer[start] = UTF16_MARK
        bytes = 1 + buffer.write(value, start + 1, 'utf16le')
      }
    }
    if (bytes > SHARED_BYTES_MAX) return this.keep(bytes)
    let hash = SEED
    if (this.sharing) for (let at = start; at < start + bytes; at++) hash = mix(hash, buffer[at]!)
    return this.settle(bytes, hash)
  }

  /** The code of the bytes that lie just past the end of `text`, which stay there only if they are new. */
  private settle(bytes: number, hash: number): number {
    if (!this.sharing || this.size >= CODE_MASK) return this.keep(bytes)
    const { table, starts } = this
    const { buffer, length: start } = this.text
    const mask = table.length - 1
    let at = hash & mask
    for (let found = table[at]!; found !== 0; found = table[at]!) {
      if ((found ^ hash) >>> CODE_BITS === 0) {
        const code = (found & CODE_MASK) - 1
        const other = starts[code]!
        if (starts[code + 1]! - other === bytes) {
          let index = 0
          while (index < bytes && buffer[other + index] === buffer[start + index]) index++
          if (index === bytes) return code
        }
      }
      at = (at + 1) & mask
    }
    return this.share(bytes, hash, at)
  }

  private keep(bytes: number): number {
    if (this.size + 1 === this.starts.length) {
      this.starts = grown(this.starts)
      this.hashes = grown(this.hashes)
    }
    this.text.length += bytes
    this.starts[++this.size] = this.text.length
    return this.size - 1
  }

  private share(bytes: number, hash: number, at: number): number {
    const code = this.keep(bytes)
    this.hashes[code] = hash
    this.table[at] = (hash & ~CODE_MASK) | this.size
    if (this.size * 2 > this.table.length) this.grow()
    return code
  }

  private grow(): void {
    const table = new Int32Array(this.table.length * 4)
    const mask = table.length - 1
    for (const found of this.table) {
      if (found === 0) continue
      let at = this.hashes[(found & CODE_MASK) - 1]! & mask
      while (table[at] !== 0) at = (at + 1) & mask
      table[at] = found
    }
    this.table = table
  }
}
