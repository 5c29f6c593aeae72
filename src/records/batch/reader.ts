import type { Entry } from '../../model/log.js'
import { ByteReader } from '../bytes.js'
import { type AnyRecord, type ColumnSummary, setField } from '../record.js'
import { readValue } from '../value.js'
import { assemble, type RowReader } from './assemble.js'
import { type Column, openColumn } from './column-reader.js'
import { BATCH_VERSION, type BatchStamp, COLUMN_TYPES } from './format.js'
import { readIndexes } from './numbers.js'
import { Runs } from './runs.js'
import { StringColumn } from './strings.js'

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
  mayMatch(columns: ReadonlyMap<string, ColumnSummary>): boolean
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
  private decodedRuns: Runs | undefined

  static of(stream: string, entry: Entry): Batch {
    return new Batch(entry.bytes, `The batch at offset ${entry.offset} of the stream "${stream}"`)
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

  /** Reads records, whole or with only the `select`ed fields. */
  records(select?: readonly string[]): RowReader {
    return this.byShape((shape) => recordsOf(shape, select))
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

  /** Tests rows against a filter; undefined if the columns' ranges show that none can match. */
  matcher(filter: RowFilter): ((row: number) => boolean) | undefined {
    const possible = this.shapes.filter(
      (shape) => !shape.named || filter.mayMatch(new Map(shape.fields.map((field) => [field.name, field]))),
    )
    if (possible.length === 0) return undefined
    return this.byShape((shape) => {
      if (!possible.includes(shape)) return () => false
      const read = recordsOf(shape, shape.named ? filter.fields : undefined)
      return (row) => filter.matches(read(row))
    })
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

function columnOf(shape: Shape, field: Field): Column {
  field.column ??= openColumn(field.code, field.bytes, shape.rows)
  return field.column
}

function recordsOf(shape: Shape, select: readonly string[] | undefined): RowReader {
  if (shape.named) {
    const fields = select ? shape.fields.filter((field) => select.includes(field.name)) : shape.fields
    return assemble(
      fields.map((field) => field.name),
      fields.map((field) => field.code),
      fields.map((field) => columnOf(shape, field)),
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
