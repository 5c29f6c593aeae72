// The hot loop of table input, tuned on the cluster trace. Most blocks hold no quote and have rows of one width, so their
// cells can be found without making a string of any. Every other block is left to `RowSplitter`.
import { isAscii, isUtf8 } from 'node:buffer'
import { limits } from '../../model/limits.js'
import type { DirectBuffer } from '../../records/bytes.js'
import { CR, LF } from '../read/cursor.js'
import { findEdges } from './cell-edges.js'
import type { Dialect, GoodRow } from './rows.js'

const SPACE = 0x20
const QUOTE = 0x22
const DELETE = 0x7f

/** Rows of one line each, none of them empty. Valid until the next block is asked for. */
export class PlainRows {
  #text: string | undefined

  constructor(
    readonly bytes: Buffer,
    readonly firstLine: number,
    readonly length: number,
    private readonly width: number,
    /** The place of the byte before each cell, row after row, and then of the last line break. */
    private readonly edges: Int32Array,
    private readonly isAscii: boolean,
  ) {}

  /** A cell that the rows lack starts and ends at 0. */
  start(row: number, column: number): number {
    return column < this.width ? this.edges[row * this.width + column]! + 1 : 0
  }

  end(row: number, column: number): number {
    if (column >= this.width) return 0
    const end = this.edges[row * this.width + column + 1]!
    return column === this.width - 1 && end > 0 && this.bytes[end - 1] === CR ? end - 1 : end
  }

  cell(row: number, column: number): string {
    return this.#slice(this.start(row, column), this.end(row, column))
  }

  row(row: number): GoodRow {
    const cells = Array.from({ length: this.width }, (_, column) => this.cell(row, column))
    const text = this.#slice(this.start(row, 0), this.end(row, this.width - 1))
    return { line: this.firstLine + row, lineCount: 1, cells, text }
  }

  #slice(start: number, end: number): string {
    if (!this.isAscii) return (this.bytes as DirectBuffer).utf8Slice(start, end)
    this.#text ??= this.bytes.toString('latin1')
    return this.#text.slice(start, end)
  }
}

export class PlainSplitter {
  readonly #delimiter: number
  #edges = new Int32Array(0)

  constructor(readonly dialect: Dialect) {
    this.#delimiter = dialect.delimiter.charCodeAt(0)
  }

  /** Takes lines that each end in LF. Undefined if there is anything unusual about them. */
  split(bytes: Buffer, firstLine: number): PlainRows | undefined {
    const { isSpaced, widthMin, widthMax } = this.dialect
    if (isSpaced || this.#delimiter > DELETE || bytes.length === 0 || bytes.length > limits.recordBytesMax) return
    // A block holds too few of very wide rows to repay what is set up for each column.
    if (widthMax > limits.shapeFieldsMax || bytes.includes(QUOTE)) return
    const ascii = isAscii(bytes)
    if (!ascii && !isUtf8(bytes)) return
    if (this.#edges.length < bytes.length + 2) this.#edges = new Int32Array(Math.ceil(1.25 * bytes.length) + 2)
    const edges = this.#edges
    const { cells, lines } = findEdges(bytes, this.#delimiter, edges)
    const width = (cells / lines) | 0
    if (width * lines !== cells || width < widthMin || width > widthMax) return
    for (let first = 0; first < cells; first += width) {
      const end = edges[first + width]!
      if (bytes[end] !== LF || this.#isEmpty(bytes, edges[first]! + 1, end)) return
    }
    return new PlainRows(bytes, firstLine, lines, width, edges, ascii)
  }

  #isEmpty(bytes: Buffer, start: number, end: number): boolean {
    for (let at = start; at < end; at++) {
      const byte = bytes[at]!
      if (byte > SPACE && byte < DELETE && byte !== this.#delimiter) return false
    }
    return isEmptyRow(bytes.toString('utf8', start, end), this.dialect.delimiter)
  }
}

export function isEmptyRow(line: string, delimiter: string): boolean {
  for (const character of line) if (character !== delimiter && character.trim()) return false
  return true
}
