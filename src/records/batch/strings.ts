import type { ByteReader, ByteWriter, DirectBuffer } from '../bytes.js'
import { type Dictionary, UTF16_MARK } from './dictionary.js'
import { type Codes, readCodes, readIndexes, writeIndexes } from './numbers.js'

export const CODED = 1
export const ASCII = 2
const RANGE_LENGTH_MAX = 64
// V8 copies a slice up to this length. A longer one would keep the whole column alive.
const COPIED_SLICE_MAX = 12

export interface StringRange {
  min: string
  max: string
}

/** Writes a column of strings: the distinct ones, joined, and each row's index unless every row has its own. */
export function writeStrings(writer: ByteWriter, dictionary: Dictionary, rows: number): StringRange | undefined {
  dictionary.flush()
  const codes = dictionary.codes.subarray(0, rows)
  const { starts, ascii } = dictionary
  let highest = 0
  let inOrder = true
  for (let row = 0; row < codes.length; row++) {
    const code = codes[row]!
    if (code > highest) highest = code
    if (code !== row) inOrder = false
  }
  // Later ones belong to records that were taken back.
  const sizes = new Int32Array(highest + 1)
  let longest = 0
  for (let code = 0; code <= highest; code++) {
    sizes[code] = starts[code + 1]! - starts[code]!
    longest = Math.max(longest, sizes[code]!)
  }
  writer.count(sizes.length)
  writer.byte((inOrder ? 0 : CODED) | (ascii ? ASCII : 0))
  if (!inOrder) writeIndexes(writer, codes, highest)
  writeIndexes(writer, sizes, longest)
  const text = dictionary.text.buffer.subarray(0, starts[sizes.length])
  writer.raw(text)
  return ascii && longest <= RANGE_LENGTH_MAX ? rangeOf(text, starts, sizes) : undefined
}

function rangeOf(text: Buffer, starts: Int32Array, sizes: Int32Array): StringRange {
  const words = new DataView(text.buffer, text.byteOffset, text.length)
  const compare = (a: number, b: number): number => {
    const shared = Math.min(sizes[a]!, sizes[b]!)
    const left = starts[a]!
    const right = starts[b]!
    let index = 0
    // Ids and times share long beginnings.
    while (index + 4 <= shared && words.getInt32(left + index, true) === words.getInt32(right + index, true)) index += 4
    for (; index < shared; index++) {
      const apart = text[left + index]! - text[right + index]!
      if (apart !== 0) return apart
    }
    return sizes[a]! - sizes[b]!
  }
  let min = 0
  let max = 0
  for (let code = 1; code < sizes.length; code++) {
    if (compare(code, max) > 0) max = code
    else if (compare(code, min) < 0) min = code
  }
  const stringOf = (code: number): string => text.toString('latin1', starts[code], starts[code + 1])
  return { min: stringOf(min), max: stringOf(max) }
}

export function decodeString(bytes: Buffer, start: number, end: number): string {
  const marked = end > start && bytes[start] === UTF16_MARK
  return marked ? bytes.toString('utf16le', start + 1, end) : bytes.toString('utf8', start, end)
}

/** Decodes each string when it is first asked for. */
export class StringColumn {
  /** Each row's index among the distinct strings; undefined where every row has its own. */
  readonly codes: Codes | undefined
  readonly size: number
  private readonly known: (string | undefined)[]
  private readonly starts: Int32Array
  private readonly ascii: boolean
  private readonly bytes: Buffer
  private joined: string | undefined = undefined

  constructor(reader: ByteReader, rows: number) {
    this.size = reader.count()
    const flags = reader.byte()
    this.codes = flags & CODED ? readCodes(reader, rows) : undefined
    this.known = new Array(this.codes ? this.size : 0).fill(undefined)
    this.ascii = (flags & ASCII) !== 0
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
    if (!this.ascii) return decodeString(this.bytes, start, end)
    if (end - start > COPIED_SLICE_MAX) return (this.bytes as DirectBuffer).latin1Slice(start, end)
    this.joined ??= this.bytes.toString('latin1')
    return this.joined.slice(start, end)
  }
}
