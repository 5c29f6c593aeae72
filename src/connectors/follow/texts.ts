import { readSync } from 'node:fs'
import { WatershedError } from '../../model/errors.js'
import { isGzip } from '../format.js'
import { giveWay } from '../read/cursor.js'
import { CHUNK_BYTES, utf8Chunks } from '../read/input.js'
import { Changed, type OpenFiles, type SeenFile } from './seen-file.js'

const UTF8_MARK = Buffer.from([0xef, 0xbb, 0xbf])
const UTF16_MARKS = ['fffe', 'feff']
const OVERLAP_BYTES = 1024
const HEAD_BYTES = 1024

/** The files' content as UTF-8 with no byte-order mark. Packed ones, gzip and UTF-16, can be read only from their start. */
export class Texts {
  readonly #packedSizes = new Map<string, { stamp: string; size: number | undefined }>()
  /** A new file is compared with every other, and the start mostly settles that. */
  readonly #packedHeads = new WeakMap<SeenFile, Buffer>()

  constructor(
    private readonly openFiles: OpenFiles,
    private readonly signal: AbortSignal,
  ) {}

  /** Undefined for a packed file that is not whole, as while it is being written. */
  async size(file: SeenFile): Promise<number | undefined> {
    const start = this.#startOf(file)
    if (start !== 'packed') return Math.max(0, file.size - start)
    const known = this.#packedSizes.get(file.id)
    if (known?.stamp === file.stamp) return known.size
    let size: number | undefined = 0
    try {
      for await (const chunk of this.#unpacked(file, 0, Number.POSITIVE_INFINITY)) size += chunk.length
    } catch (error) {
      if (!(error instanceof WatershedError)) throw error
      size = undefined
    }
    this.#packedSizes.set(file.id, { stamp: file.stamp, size })
    return size
  }

  /** Shorter than asked for if the text is. */
  async slice(file: SeenFile, from: number, to: number): Promise<Buffer> {
    const start = this.#startOf(file)
    if (start !== 'packed') return this.#stored(file, start + from, start + to)
    if (to > HEAD_BYTES) return this.#unpackedSlice(file, from, to)
    if (!this.#packedHeads.has(file)) this.#packedHeads.set(file, await this.#unpackedSlice(file, 0, HEAD_BYTES))
    return this.#packedHeads.get(file)!.subarray(from, to)
  }

  /** Throws `Changed` unless each chunk still follows the one before, and the first follows `before`. */
  async *chunks(file: SeenFile, from: number, to: number, before: Buffer): AsyncGenerator<Uint8Array> {
    const start = this.#startOf(file)
    if (start === 'packed') return yield* this.#unpacked(file, from, to)
    for (let at = from, overlap = before; at < to; ) {
      const end = Math.min(at + CHUNK_BYTES, to)
      const bytes = this.#stored(file, start + at - overlap.length, start + end)
      const chunk = bytes.subarray(overlap.length)
      if (chunk.length < end - at || !overlap.equals(bytes.subarray(0, overlap.length))) throw new Changed()
      yield chunk
      overlap = bytes.subarray(-OVERLAP_BYTES)
      at = end
    }
  }

  /** Just past the last `byte` between the two places, or `from` if there is none. */
  async afterLast(file: SeenFile, byte: number, from: number, to: number): Promise<number> {
    for (let end = to; end > from; end -= CHUNK_BYTES) {
      const start = Math.max(from, end - CHUNK_BYTES)
      const index = (await this.slice(file, start, end)).lastIndexOf(byte)
      if (index !== -1) return start + index + 1
    }
    return from
  }

  forgetAllBut(ids: { has(id: string): boolean }): void {
    for (const id of this.#packedSizes.keys()) if (!ids.has(id)) this.#packedSizes.delete(id)
  }

  #startOf(file: SeenFile): number | 'packed' {
    if (isGzip(file.path)) return 'packed'
    const head = this.#stored(file, 0, UTF8_MARK.length)
    if (UTF16_MARKS.includes(head.toString('hex', 0, 2))) return 'packed'
    return head.equals(UTF8_MARK) ? UTF8_MARK.length : 0
  }

  #stored(file: SeenFile, from: number, to: number): Buffer {
    const bytes = Buffer.allocUnsafe(to - from)
    const length = this.openFiles.use(file, (descriptor) => readSync(descriptor, bytes, 0, bytes.length, from))
    return bytes.subarray(0, length)
  }

  *#storedChunks(file: SeenFile): Generator<Uint8Array> {
    for (let at = 0; at < file.size; at += CHUNK_BYTES) {
      const end = Math.min(at + CHUNK_BYTES, file.size)
      const chunk = this.#stored(file, at, end)
      if (chunk.length < end - at) throw new Changed()
      yield chunk
    }
  }

  async #unpackedSlice(file: SeenFile, from: number, to: number): Promise<Buffer> {
    const chunks: Uint8Array[] = []
    try {
      for await (const chunk of this.#unpacked(file, from, to)) chunks.push(chunk)
    } catch (error) {
      if (!(error instanceof WatershedError)) throw error
    }
    return Buffer.concat(chunks)
  }

  async *#unpacked(file: SeenFile, from: number, to: number): AsyncGenerator<Uint8Array> {
    let at = 0
    try {
      for await (const chunk of utf8Chunks({
        name: file.name,
        gzip: isGzip(file.path),
        open: () => this.#storedChunks(file),
      })) {
        if (at + chunk.length > from) yield chunk.subarray(Math.max(0, from - at), to - at)
        at += chunk.length
        if (at >= to) return
        await giveWay(this.signal)
      }
    } catch (error) {
      // A failure to fetch the bytes says nothing about whether they are whole.
      throw (error instanceof WatershedError && error.cause) || error
    }
  }
}
