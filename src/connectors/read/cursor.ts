import { setImmediate } from 'node:timers/promises'
import { crc32 } from 'node:zlib'
import { CHUNK_BYTES, type Input, utf8Chunks } from './input.js'

export const LF = 0x0a
export const CR = 0x0d

/** How far an input has been read, counted in its unpacked UTF-8 text. Part of a source's stored position. */
export interface Place {
  bytes: number
  /** CRC-32 of those bytes. */
  checksum: number
  /** The line that the next byte is on, from 1. */
  line: number
  /** The byte that ends lines, once one has been seen. */
  lineBreak?: typeof LF | typeof CR
  /** The last line was read without a line break, so only one may follow. */
  openLine?: boolean
  /** In a JSON file: inside the outer array, and whether its missing end has been reported. */
  array?: 'open' | 'reported'
  /** A JSON value ran into the end of the file, so nothing may follow: its inner objects would pass for records. */
  openValue?: boolean
}

/** A window on an input: bytes come in at its end, and are counted into `place` as they leave at its front. */
export class Cursor {
  readonly name: string
  readonly mayGrow: boolean
  place: Place = { bytes: 0, checksum: 0, line: 1 }
  /** Nothing follows the window. */
  ended = false
  /** How much of the input, as it is stored, has been fetched. */
  storedBytes = 0
  readonly #chunks: AsyncGenerator<Uint8Array>
  #buffer = Buffer.allocUnsafe(2 * CHUNK_BYTES)
  #start = 0
  #end = 0

  constructor(input: Input) {
    this.name = input.name
    this.mayGrow = input.mayGrow ?? false
    this.#chunks = utf8Chunks(input, (bytes) => {
      this.storedBytes += bytes
    })
  }

  /** Valid until the next `fill`. */
  get window(): Buffer {
    return this.#buffer.subarray(this.#start, this.#end)
  }

  /** Adds one chunk to the window, or sets `ended`. */
  async fill(): Promise<void> {
    const next = await this.#chunks.next()
    if (next.done) {
      this.ended = true
      return
    }
    if (this.#end + next.value.length > this.#buffer.length) this.#makeRoom(next.value.length)
    this.#buffer.set(next.value, this.#end)
    this.#end += next.value.length
  }

  consume(bytes: number, lineBreaks: number): void {
    if (bytes > 0) this.place.checksum = crc32(this.window.subarray(0, bytes), this.place.checksum)
    this.place.bytes += bytes
    this.place.line += lineBreaks
    this.#start += bytes
  }

  /** Moves on to `place`. Returns false if the input is not what it was when that place was reached. */
  async resume(place: Place, signal?: AbortSignal): Promise<boolean> {
    while (this.place.bytes < place.bytes && !this.ended) {
      await giveWay(signal)
      await this.fill()
      this.consume(Math.min(this.window.length, place.bytes - this.place.bytes), 0)
    }
    if (this.place.bytes !== place.bytes || this.place.checksum !== place.checksum) return false
    this.place = { ...place }
    if (place.openValue) return this.isAtEnd()
    return !place.openLine || this.closeLine()
  }

  async isAtEnd(): Promise<boolean> {
    while (this.window.length === 0 && !this.ended) await this.fill()
    return this.window.length === 0
  }

  async close(): Promise<void> {
    await this.#chunks.return(undefined)
  }

  /** Passes the break of a line that was read without one. Returns false if something else follows it. */
  async closeLine(): Promise<boolean> {
    while (this.window.length < 2 && !this.ended) await this.fill()
    if (this.window.length === 0) return true
    const lineBreak = this.place.lineBreak === CR ? /^\r/ : this.place.lineBreak === LF ? /^\r?\n/ : /^(?:\r?\n|\r)/
    const found = lineBreak.exec(this.window.toString('latin1', 0, 2))
    if (found === null) return false
    this.consume(found[0].length, 1)
    this.place.openLine = false
    return true
  }

  #makeRoom(bytes: number): void {
    const held = this.window
    if (held.length + bytes > this.#buffer.length) this.#buffer = Buffer.allocUnsafe(2 * (held.length + bytes))
    this.#end = held.copy(this.#buffer)
    this.#start = 0
  }
}

/** Lets a long pass that yields no records hear a request to stop. Reads are synchronous, so nothing else would. */
export async function giveWay(signal: AbortSignal | undefined): Promise<void> {
  if (signal === undefined) return
  await setImmediate()
  signal.throwIfAborted()
}
