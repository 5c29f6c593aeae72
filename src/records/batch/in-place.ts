// Columns that are read where they lie. They cost next to nothing to open, which pays when few of their rows are wanted.
import { ByteReader, type DirectBuffer } from '../bytes.js'
import { readValue } from '../value.js'
import type { Column } from './column-reader.js'
import { BOOLEAN, DATE, NULL, NUMBER, STRING } from './format.js'
import { ASCII, CODED, decodeString } from './strings.js'

export class NumbersInPlace {
  private readonly view: DataView
  private readonly width: number
  private readonly least: number

  constructor(reader: ByteReader, count: number) {
    this.width = reader.byte()
    this.least = this.width === 8 ? 0 : reader.float()
    const bytes = reader.raw(count * this.width)
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
  }

  at(index: number): number {
    const { view, width, least } = this
    if (width === 1) return least + view.getUint8(index)
    if (width === 2) return least + view.getUint16(index * 2, true)
    if (width === 4) return least + view.getUint32(index * 4, true)
    return width === 8 ? view.getFloat64(index * 8, true) : least
  }
}

export class StringsInPlace {
  /** Each row's index among the distinct strings; undefined where every row has its own. */
  readonly codes: NumbersInPlace | undefined
  readonly size: number
  private readonly starts: Int32Array
  private readonly ascii: boolean
  private readonly bytes: Buffer

  constructor(reader: ByteReader, rows: number) {
    this.size = reader.count()
    const flags = reader.byte()
    this.codes = flags & CODED ? new NumbersInPlace(reader, rows) : undefined
    this.ascii = (flags & ASCII) !== 0
    this.starts = startsOf(new NumbersInPlace(reader, this.size), this.size)
    this.bytes = reader.raw(this.starts[this.size]!)
  }

  at(row: number): string {
    return this.stringOf(this.codes ? this.codes.at(row) : row)
  }

  stringOf(code: number): string {
    const start = this.starts[code]!
    const end = this.starts[code + 1]!
    return this.ascii ? (this.bytes as DirectBuffer).latin1Slice(start, end) : decodeString(this.bytes, start, end)
  }

  /** Marks each of the distinct strings whose bytes are these. */
  mark(wanted: Uint8Array, marks: Uint8Array, mark: number): void {
    const { starts, bytes, size } = this
    for (let code = 0; code < size; code++) {
      const start = starts[code]!
      if (starts[code + 1]! - start !== wanted.length) continue
      // From the end, since ids and times share long beginnings.
      let index = wanted.length - 1
      while (index >= 0 && bytes[start + index] === wanted[index]) index--
      if (index < 0) marks[code] = mark
    }
  }
}

function startsOf(sizes: NumbersInPlace, count: number): Int32Array {
  const starts = new Int32Array(count + 1)
  for (let code = 0, end = 0; code < count; code++) {
    end += sizes.at(code) | 0
    starts[code + 1] = end
  }
  return starts
}

export function openInPlace(type: number, bytes: Uint8Array, rows: number): Column {
  if (type === NULL) return { at: () => null }
  const reader = new ByteReader(bytes)
  if (type === STRING) return new StringsInPlace(reader, rows)
  const numbers = new NumbersInPlace(reader, rows)
  if (type === NUMBER) return numbers
  if (type === DATE) return { at: (row) => new Date(numbers.at(row)) }
  if (type === BOOLEAN) return { at: (row) => numbers.at(row) === 1 }
  const start = reader.at
  return {
    at(row) {
      reader.at = start + (row === 0 ? 0 : numbers.at(row - 1))
      return readValue(reader)
    },
  }
}
