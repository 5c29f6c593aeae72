import { crc32 } from 'node:zlib'
import { WatershedError } from '../model/errors.js'

// Below this length a loop beats a call into the runtime.
const SHORT_TEXT = 24

/** A format version and a checksum. */
export const SEAL_BYTES = 5

/** What `write` and `toString` call once they have checked their arguments, which costs as much as a short copy. */
export interface DirectBuffer extends Buffer {
  utf8Write(text: string, start: number): number
  utf8Slice(start: number, end: number): string
  latin1Slice(start: number, end: number): string
}

/** A growing buffer. Numbers are little-endian. */
export class ByteWriter {
  buffer: Buffer
  length = 0

  constructor(capacity = 256) {
    this.buffer = Buffer.allocUnsafeSlow(capacity)
  }

  reserve(bytes: number): void {
    if (this.length + bytes <= this.buffer.length) return
    const grown = Buffer.allocUnsafeSlow(Math.max(this.buffer.length * 2, this.length + bytes))
    this.buffer.copy(grown, 0, 0, this.length)
    this.buffer = grown
  }

  byte(value: number): void {
    this.reserve(1)
    this.buffer[this.length++] = value
  }

  /** A whole number from 0 to 2^53, in seven-bit groups. */
  count(value: number): void {
    this.reserve(8)
    let rest = value
    for (; rest > 127; rest = Math.floor(rest / 128)) this.buffer[this.length++] = (rest & 127) | 128
    this.buffer[this.length++] = rest
  }

  float(value: number): void {
    this.reserve(8)
    this.length = this.buffer.writeDoubleLE(value, this.length)
  }

  raw(view: ArrayBufferView): void {
    this.reserve(view.byteLength)
    this.buffer.set(new Uint8Array(view.buffer, view.byteOffset, view.byteLength), this.length)
    this.length += view.byteLength
  }

  block(view: ArrayBufferView): void {
    this.count(view.byteLength)
    this.raw(view)
  }

  /** Twice the byte length, plus one for UTF-16, which alone can hold a lone surrogate. */
  text(value: string): void {
    if (value.length <= SHORT_TEXT && this.shortAscii(value)) return
    const encoding = value.isWellFormed() ? 'utf8' : 'utf16le'
    const bytes = Buffer.byteLength(value, encoding)
    this.count(bytes * 2 + (encoding === 'utf8' ? 0 : 1))
    this.reserve(bytes)
    this.length += this.buffer.write(value, this.length, bytes, encoding)
  }

  private shortAscii(value: string): boolean {
    this.reserve(value.length + 1)
    const { buffer } = this
    let at = this.length
    buffer[at++] = value.length * 2
    for (let index = 0; index < value.length; index++) {
      const unit = value.charCodeAt(index)
      if (unit > 127) return false
      buffer[at++] = unit
    }
    this.length = at
    return true
  }

  view(): Buffer {
    return this.buffer.subarray(0, this.length)
  }

  /** A copy, after a format version and a checksum, in an `ArrayBuffer` of its own that can be transferred. */
  seal(version: number): Uint8Array {
    const sealed = Buffer.allocUnsafeSlow(this.length + 5)
    sealed[0] = version
    sealed.writeUInt32LE(crc32(this.view()), 1)
    this.buffer.copy(sealed, 5, 0, this.length)
    return new Uint8Array(sealed.buffer)
  }
}

export class ByteReader {
  readonly buffer: Buffer
  at = 0

  constructor(bytes: Uint8Array) {
    this.buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength)
  }

  /** Opens what `seal` made. `what` begins the sentence of an error. */
  static unseal(bytes: Uint8Array, version: number, what: string): ByteReader {
    const body = bytes.subarray(SEAL_BYTES)
    if (body.length === 0 || new ByteReader(bytes).buffer.readUInt32LE(1) !== crc32(body)) {
      throw new WatershedError(`${what} is damaged: its checksum does not match. Restore the store from a backup.`)
    }
    if (bytes[0] !== version) {
      throw new WatershedError(`${what} has format ${bytes[0]}: it is damaged, or needs a newer Watershed.`)
    }
    return new ByteReader(body)
  }

  get done(): boolean {
    return this.at >= this.buffer.length
  }

  byte(): number {
    return this.buffer[this.at++]!
  }

  count(): number {
    let value = 0
    for (let scale = 1; ; scale *= 128) {
      const byte = this.buffer[this.at++]!
      value += (byte & 127) * scale
      if (!(byte > 127)) return value
    }
  }

  float(): number {
    this.at += 8
    return this.buffer.readDoubleLE(this.at - 8)
  }

  /** A view, not a copy. */
  raw(bytes: number): Buffer {
    this.at += bytes
    return this.buffer.subarray(this.at - bytes, this.at)
  }

  block(): Buffer {
    return this.raw(this.count())
  }

  /** A copy that starts its own buffer, so any typed array can lie over it. */
  aligned(bytes: number): ArrayBuffer {
    return new Uint8Array(this.raw(bytes)).buffer
  }

  text(): string {
    const header = this.count()
    const start = this.at
    this.at += Math.floor(header / 2)
    if (header % 2 === 1) return this.buffer.toString('utf16le', start, this.at)
    return this.shortAscii(start) ?? this.buffer.toString('utf8', start, this.at)
  }

  private shortAscii(start: number): string | undefined {
    // From 13 characters on, V8 would build a rope.
    if (this.at - start > 12) return undefined
    let text = ''
    for (let at = start; at < this.at; at++) {
      const byte = this.buffer[at]!
      if (byte > 127) return undefined
      text += String.fromCharCode(byte)
    }
    return text
  }
}
