import type { Entry } from '../../model/log.js'
import { ByteReader, SEAL_BYTES } from '../bytes.js'
import { type AnyRecord, type ColumnSummary, type FlatColumns, setField } from '../record.js'
import { readValue } from '../value.js'
import { assemble, type RowReader } from './assemble.js'
import { type Column, openColumn } from './column-reader.js'
import { BATCH_VERSION, type BatchStamp, COLUMN_TYPES } from './format.js'
import { NumbersInPlace, openInPlace } from './in-place.js'
import { readIndexes } from './numbers.js'
import { Runs } from './runs.js'
import { sift } from './sift.js'
import { StringColumn } from './strings.js'

/** When no more than this share of its rows is read, a column is read in place. */
const FEW_ROWS_SHARE = 1 / 16

interface Field extends ColumnSummary {
  name: string
  code: number
  bytes: Uint8Array
  column: Column | undefined
}

interface Shape {
  rows: number
  /** False for the shape that holds whole records in one column. */
  named: boolean
  fields: Field[]
}

/** The part of a compiled filter that a batch needs. */
export interface RowFilter {
  fields: string[]
  matches(record: AnyRecord): boolean
  narrow(columns: FlatColumns, rows: Int32Array): { rows: Int32Array; settled: boolean }
}

/** A stored batch. Only the columns and rows that are asked for are decoded. */
export class Batch {
  readonly rows: number
  readonly stamp: BatchStamp
  private readonly shapes: Shape[] = []
  /** Both undefined with one shape. */
  private readonly shapeOfRow: Int32Array | undefined
  private readonly placeOfRow: Int32Array | undefined
  private readonly runBytes: Uint8Array
  private decodedRuns: Runs | undefined = undefined

  static of(stream: string, entry: Entry): Batch {
    return new Batch(entry.bytes, `The batch at offset ${entry.offset} of the stream "${stream}"`)
  }

  /** Each shape's columns, unless some records are stored whole. It trusts the bytes, and reads only their headings. */
  static summariesOf(bytes: Uint8Array): ReadonlyMap<string, ColumnSummary>[] | undefined {
    const reader = new ByteReader(bytes.subarray(SEAL_BYTES))
    const rows = reader.count()
    readValue(reader)
    reader.block()
    const count = reader.count()
    if (count > 1) new NumbersInPlace(reader, rows)
    const shapes = Array.from({ length: count }, () => readShape(reader))
    return shapes.every(({ named }) => named) ? shapes.map(summariesOf) : undefined
  }

  constructor(bytes: Uint8Array, what = 'A batch') {
    const reader = ByteReader.unseal(bytes, BATCH_VERSION, what)
    this.rows = reader.count()
    const [producer, rank, enteredAt] = readValue(reader) as [string | null, number | null, number]
    this.stamp = { producer, rank, enteredAt }
    this.runBytes = reader.block()
    const shapes = reader.count()
    this.shapeOfRow = shapes > 1 ? readIndexes(reader, this.rows) : undefined
    const seen = new Int32Array(shapes)
    this.placeOfRow = this.shapeOfRow?.map((shape) => seen[shape]!++)
    while (this.shapes.length < shapes) this.shapes.push(readShape(reader))
  }

  get runs(): Runs {
    this.decodedRuns ??= new Runs(this.runBytes, this.rows)
    return this.decodedRuns
  }

  /** Event times by row, with NaN for none; undefined if no record has one. */
  get times(): Float64Array | undefined {
    return Runs.areTimed(this.runBytes) ? this.runs.times : undefined
  }

  /** Reads records, whole or with only the `select`ed fields. `count` is about how many will be read. */
  records(select?: readonly string[], count = this.rows): RowReader {
    return this.byShape((shape) => recordsOf(shape, select, count <= this.rows * FEW_ROWS_SHARE))
  }

  /** The name of every field that some record has. One may come more than once. */
  *fieldNames(): Generator<string> {
    for (const shape of this.shapes) {
      if (shape.named) yield* shape.fields.map(({ name }) => name)
      else for (let row = 0, read = recordsOf(shape, undefined); row < shape.rows; row++) yield* Object.keys(read(row))
    }
  }

  /** Reads one top-level field; undefined where a record lacks it. */
  values(name: string): (row: number) => unknown {
    return this.byShape((shape): ((row: number) => unknown) => {
      if (!shape.named) {
        const read = recordsOf(shape, undefined)
        return (row) => {
          const record = read(row)
          return Object.hasOwn(record, name) ? record[name] : undefined
        }
      }
      const field = shape.fields.find((each) => each.name === name)
      const column = field && columnOf(shape, field)
      return column ? (row) => column.at(row) : () => undefined
    })
  }

  /** The field's column, if every record has a string there and some repeat. */
  dictionary(name: string): StringColumn | undefined {
    const [shape] = this.shapes
    const field = this.shapes.length === 1 && shape!.named && shape!.fields.find((each) => each.name === name)
    const column = field && columnOf(shape!, field)
    return column instanceof StringColumn && column.codes ? column : undefined
  }

  /** Those of some rows, in rising order, that match a filter. It overwrites `rows`. */
  matching(filter: RowFilter, rows: Int32Array): Int32Array {
    const { shapes, shapeOfRow, placeOfRow } = this
    if (shapeOfRow === undefined || placeOfRow === undefined) return matchingIn(shapes[0]!, filter, rows)
    const places = shapes.map((shape) => new Int32Array(shape.rows))
    const counts = new Int32Array(shapes.length)
    for (const row of rows) places[shapeOfRow[row]!]![counts[shapeOfRow[row]!]!++] = placeOfRow[row]!
    const found = shapes.map((shape, index) => matchingIn(shape, filter, places[index]!.subarray(0, counts[index])))
    counts.fill(0)
    let kept = 0
    for (const row of rows) {
      const shape = shapeOfRow[row]!
      if (found[shape]![counts[shape]!] !== placeOfRow[row]) continue
      counts[shape]!++
      rows[kept++] = row
    }
    return rows.subarray(0, kept)
  }

  private byShape<T>(open: (shape: Shape) => (row: number) => T): (row: number) => T {
    const { shapes, shapeOfRow, placeOfRow } = this
    if (shapeOfRow === undefined) return open(shapes[0]!)
    const readers = shapes.map(open)
    return (row) => readers[shapeOfRow[row]!]!(placeOfRow![row]!)
  }
}

function readShape(reader: ByteReader): Shape {
  const shape: Shape = { rows: reader.count(), named: reader.byte() === 1, fields: [] }
  for (let left = reader.count(); left > 0; left--) {
    const name = reader.text()
    const code = reader.byte()
    const bounds = readValue(reader) as [number, number] | null
    const field: Field = { name, code, type: COLUMN_TYPES[code]!, bytes: reader.block(), column: undefined }
    if (bounds) field.range = { min: bounds[0], max: bounds[1] }
    shape.fields.push(field)
  }
  return shape
}

function summariesOf({ fields }: Shape): ReadonlyMap<string, ColumnSummary> {
  return new Map(fields.map((field) => [field.name, field]))
}

function matchingIn(shape: Shape, filter: RowFilter, offered: Int32Array): Int32Array {
  const { rows, settled } = shape.named
    ? filter.narrow(flatColumnsOf(shape), offered)
    : { rows: offered, settled: false }
  if (settled || rows.length === 0) return rows
  const read = recordsOf(shape, shape.named ? filter.fields : undefined, rows.length <= shape.rows * FEW_ROWS_SHARE)
  let kept = 0
  for (const row of rows) if (filter.matches(read(row))) rows[kept++] = row
  return rows.subarray(0, kept)
}

function flatColumnsOf(shape: Shape): FlatColumns {
  const summaries = summariesOf(shape)
  return {
    summaries,
    sift(name, rows, probe, wanted) {
      const { code, bytes } = summaries.get(name) as Field
      return rows.subarray(0, sift(code, bytes, shape.rows, rows, probe, wanted))
    },
  }
}

function columnOf(shape: Shape, field: Field): Column {
  field.column ??= openColumn(field.code, field.bytes, shape.rows)
  return field.column
}

function recordsOf(shape: Shape, select: readonly string[] | undefined, few = false): RowReader {
  if (shape.named) {
    const fields = select ? shape.fields.filter((field) => select.includes(field.name)) : shape.fields
    return assemble(
      fields.map((field) => field.name),
      fields.map((field) => field.code),
      fields.map((field) => (few ? openInPlace(field.code, field.bytes, shape.rows) : columnOf(shape, field))),
    )
  }
  const column = columnOf(shape, shape.fields[0]!)
  return (row) => {
    const whole = column.at(row) as AnyRecord
    if (select === undefined) return whole
    const record: AnyRecord = {}
    for (const name in whole) if (select.includes(name)) setField(record, name, whole[name])
    return record
  }
}
