import { ByteWriter } from '../bytes.js'
import type { ColumnSummary } from '../record.js'
import { type ValueRules, writeValue } from '../value.js'
import { Dictionary } from './dictionary.js'
import { BOOLEAN, DATE, NESTED, NULL, NUMBER, STRING } from './format.js'
import { grown, writeIndexes, writeNumbers } from './numbers.js'
import type { ScannedRecords } from './scanned.js'
import { writeStrings } from './strings.js'

export const MISMATCH = -1
const NO_NUMBERS = new Float64Array(0)
const NO_INDEXES = new Int32Array(0)

export function columnTypeOf(value: unknown): number {
  if (typeof value === 'string') return STRING
  if (typeof value === 'number') return NUMBER
  if (typeof value === 'boolean') return BOOLEAN
  if (value === null) return NULL
  return value instanceof Date && !Number.isNaN(value.getTime()) ? DATE : NESTED
}

/** One class for every type, so that the call in the hot loop stays monomorphic. */
export class ColumnBuilder {
  private numbers = NO_NUMBERS
  /** Where each nested value ends. */
  private indexes = NO_INDEXES
  private readonly dictionary: Dictionary | undefined
  private readonly nested: ByteWriter | undefined

  constructor(
    readonly type: number,
    private readonly rules: ValueRules,
    private readonly depth: number,
  ) {
    this.dictionary = type === STRING ? new Dictionary() : undefined
    this.nested = type === NESTED ? new ByteWriter(64) : undefined
  }

  clear(): void {
    this.dictionary?.clear()
  }

  /** Sets a row, and forgets later ones. Returns about how many bytes that adds, or `MISMATCH`. */
  put(row: number, value: unknown): number {
    if (typeof value === 'string') return this.type === STRING ? this.putString(row, value) : MISMATCH
    if (typeof value === 'number') return this.type === NUMBER ? this.putNumber(row, value) : MISMATCH
    return this.putOther(row, value)
  }

  /** As `put`, for `count` rows from `row` on, whose cells have its type and lie `stride` apart. */
  putCells(row: number, count: number, records: ScannedRecords, firstCell: number, stride: number): number {
    const { numbers: values, ends } = records.cells
    const { dictionary } = this
    const end = row + count
    let bytes = 0
    if (dictionary !== undefined) {
      for (let at = row, cell = firstCell; at < end; at++, cell += stride)
        bytes += dictionary.putBytes(at, records, values[cell]! | 0, ends[cell]!)
    } else if (this.type !== NULL) {
      while (end > this.numbers.length) this.numbers = grown(this.numbers)
      const { numbers } = this
      for (let at = row, cell = firstCell; at < end; at++, cell += stride) numbers[at] = values[cell]!
      bytes = 8 * count
    }
    return bytes
  }

  private putString(row: number, value: string): number {
    return value.length > this.rules.bytesMax ? value.length : this.dictionary!.put(row, value)
  }

  private putNumber(row: number, value: number): number {
    if (row === this.numbers.length) this.numbers = grown(this.numbers)
    this.numbers[row] = value
    return 8
  }

  private putOther(row: number, value: unknown): number {
    if (value === undefined || columnTypeOf(value) !== this.type) return MISMATCH
    if (this.type === NULL) return 0
    if (this.type !== NESTED) return this.putNumber(row, Number(value))
    const nested = this.nested!
    const start = row === 0 ? 0 : this.indexes[row - 1]!
    nested.length = start
    writeValue(nested, value, this.rules, this.depth)
    if (row === this.indexes.length) this.indexes = grown(this.indexes)
    this.indexes[row] = nested.length
    return nested.length - start
  }

  write(writer: ByteWriter, rows: number): ColumnSummary['range'] {
    if (this.type === NULL) return undefined
    if (this.type === STRING) return writeStrings(writer, this.dictionary!, rows)
    if (this.type !== NESTED) {
      const range = writeNumbers(writer, this.numbers.subarray(0, rows))
      return this.type === BOOLEAN ? undefined : range
    }
    const bytes = this.indexes[rows - 1]!
    writeIndexes(writer, this.indexes.subarray(0, rows), bytes)
    writer.raw(this.nested!.buffer.subarray(0, bytes))
    return undefined
  }
}
