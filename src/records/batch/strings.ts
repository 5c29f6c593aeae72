import type { ByteReader, ByteWriter } from '../bytes.js'
import { readIndexes, writeIndexes } from './numbers.js'

const ENCODINGS = ['latin1', 'utf8', 'utf16le'] as const
const RANGE_LENGTH_MAX = 64
// V8 copies a slice up to this length. A longer one would keep the whole column alive.
const COPIED_SLICE_MAX = 12

export interface StringRange {
  min: string
  max: string
}

/** Writes a column of strings: the distinct ones, joined, and each row's index unless every row has its own. */
export function writeStrings(writer: ByteWriter, all: string[], codes: Int32Array): StringRange | undefined {
  let highest = 0
  let inOrder = true
  for (let row = 0; row < codes.length; row++) {
    const code = codes[row]!
    if (code > highest) highest = code
    if (code !== row) inOrder = false
  }
  // Later ones belong to records that were taken back.
  const strings = highest + 1 < all.length ? all.slice(0, highest + 1) : all
  writer.count(strings.length)
  writer.byte(inOrder ? 0 : 1)
  if (!inOrder) writeIndexes(writer, codes, highest)

  const joined = strings.join('')
  const utf8Bytes = Buffer.byteLength(joined)
  const ascii = utf8Bytes === joined.length
  const encoding = ascii ? 'latin1' : strings.every((each) => each.isWellFormed()) ? 'utf8' : 'utf16le'
  const sizes = new Int32Array(strings.length)
  let longest = 0
  for (let code = 0; code < strings.length; code++) {
    const size = ascii ? strings[code]!.length : Buffer.byteLength(strings[code]!, encoding)
    sizes[code] = size
    if (size > longest) longest = size
  }
  writer.byte(ENCODINGS.indexOf(encoding))
  writeIndexes(writer, sizes, longest)
  const bytes = encoding === 'utf16le' ? joined.length * 2 : utf8Bytes
  writer.reserve(bytes)
  writer.length += writer.buffer.write(joined, writer.length, bytes, encoding)
  return ascii && longest <= RANGE_LENGTH_MAX ? rangeOf(strings) : undefined
}

function rangeOf(strings: string[]): StringRange {
  let min = strings[0]!
  let max = min
  for (const value of strings) {
    if (value < min) min = value
    else if (value > max) max = value
  }
  return { min, max }
}

/** Decodes each string when it is first asked for. */
export class StringColumn {
  /** Each row's index among the distinct strings; undefined where every row has its own. */
  readonly codes: Int32Array | undefined
  readonly size: number
  private readonly known: (string | undefined)[]
  private readonly starts: Int32Array
  private readonly encoding: (typeof ENCODINGS)[number]
  private readonly bytes: Buffer
  private joined: string | undefined

  constructor(reader: ByteReader, rows: number) {
    this.size = reader.count()
    this.codes = reader.byte() === 1 ? readIndexes(reader, rows) : undefined
    this.known = new Array(this.codes ? this.size : 0).fill(undefined)
    this.encoding = ENCODINGS[reader.byte()]!
    const sizes = readIndexes(reader, this.size)
    this.starts = new Int32Array(this.size + 1)
    for (let code = 0; code < this.size; code++) this.starts[code + 1] = this.starts[code]! + sizes[code]!
    this.bytes = reader.raw(this.starts[this.size]!)
  }

  at(row: number): string {
    return this.codes === undefined ? this.decode(row) : this.stringOf(this.codes[row]!)
  }

  stringOf(code: number): string {
    return this.known[code] ?? this.remember(code)
  }

  private remember(code: number): string {
    const value = this.decode(code)
    this.known[code] = value
    return value
  }

  private decode(code: number): string {
    const start = this.starts[code]!
    const end = this.starts[code + 1]!
    if (end - start > COPIED_SLICE_MAX || this.encoding !== 'latin1') {
      return this.bytes.toString(this.encoding, start, end)
    }
    this.joined ??= this.bytes.toString('latin1')
    return this.joined.slice(start, end)
  }
}
