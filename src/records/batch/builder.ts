import { limits } from '../../model/limits.js'
import { ByteWriter } from '../bytes.js'
import { type AnyRecord, isPlainObject, setField } from '../record.js'
import { RECORD_RULES, STATE_RULES, type ValueRules, writeValue } from '../value.js'
import { fieldPart, notARecord, Refusal, recordTooLarge } from '../value-error.js'
import { ColumnBuilder, columnTypeOf, MISMATCH } from './column-builder.js'
import { BATCH_VERSION, type BatchStamp, NESTED, NULL, STRING } from './format.js'
import { grown, writeIndexes } from './numbers.js'
import { RunsBuilder } from './runs.js'
import type { Form, ScannedRecords } from './scanned.js'

/** Records with the same fields, in the same order and of the same types. */
interface Shape {
  index: number
  /** Undefined for the shape that holds records of any other, whole, in one column. */
  names: string[] | undefined
  columns: ColumnBuilder[]
  rows: number
  /** Scanned rows of this form have the same fields. */
  form: Form | undefined
}

/** A trie of shapes: by field name, then by type. */
interface ShapeNode {
  next: Map<string, (ShapeNode | undefined)[]>
  shape: Shape | undefined
}

const REUSED_BYTES_MIN = 256 * 1024
const REUSED_SHAPES_MAX = 8

const body = new ByteWriter(1 << 16)
const column = new ByteWriter(1 << 16)

/** Copies records into columns. Start a run before the first. */
export class BatchBuilder {
  readonly runs = new RunsBuilder()
  rows = 0
  /** An estimate. */
  bytes = 0
  private readonly shapes: Shape[] = []
  private readonly root: ShapeNode = { next: new Map(), shape: undefined }
  private general: Shape | undefined
  private last: Shape | undefined
  private shapeOfRow = new Int32Array(0)

  constructor(private readonly rules: ValueRules = RECORD_RULES) {}

  get full(): boolean {
    return this.rows >= limits.batchRowsMax || this.bytes >= limits.batchBytesMax
  }

  /** Throws a `ValueError`, and adds nothing, if the record cannot be stored. */
  add(record: unknown): void {
    if (!isPlainObject(record)) throw notARecord(record)
    let shape = this.last
    let bytes = shape === undefined ? MISMATCH : this.fill(shape, record)
    if (bytes === MISMATCH) [shape, bytes] = this.fillAnother(record)
    this.count(shape!, bytes)
  }

  /** As `add`. The hot loop of NDJSON input. */
  addScanned(records: ScannedRecords, row: number): void {
    const form = records.forms[row]
    if (form !== undefined && this.addToKnown(form, records, row)) return
    this.add(records.at(row))
    const shape = this.shapes[this.shapeOfRow[this.rows - 1]!]!
    if (form !== undefined && shape !== this.general) shape.form = form
  }

  private addToKnown(form: Form, records: ScannedRecords, row: number): boolean {
    const { last } = this
    if (last?.form === form && this.addCells(last, records, row)) return true
    for (const shape of this.shapes) if (shape.form === form && this.addCells(shape, records, row)) return true
    return false
  }

  private addCells(shape: Shape, records: ScannedRecords, row: number): boolean {
    const { columns, rows } = shape
    const { types, numbers, ends } = records.cells
    const first = records.firsts[row]!
    for (let index = 0; index < columns.length; index++) if (types[first + index] !== columns[index]!.type) return false
    let bytes = 0
    for (let index = 0, cell = first; index < columns.length; index++, cell++) {
      const column = columns[index]!
      if (column.type === STRING) bytes += column.dictionary!.putBytes(rows, records, numbers[cell]! | 0, ends[cell]!)
      else if (column.type !== NULL) bytes += column.putNumber(rows, numbers[cell]!)
    }
    this.last = shape
    this.count(shape, bytes)
    return true
  }

  private count(shape: Shape, bytes: number): void {
    if (bytes > this.rules.bytesMax) {
      // The strings stay in their dictionaries, so the batch must count them.
      this.bytes += bytes
      throw recordTooLarge()
    }
    if (this.rows === this.shapeOfRow.length) this.shapeOfRow = grown(this.shapeOfRow)
    this.shapeOfRow[this.rows++] = shape.index
    shape.rows++
    this.bytes += bytes
  }

  private fill(shape: Shape, record: AnyRecord): number {
    const { columns, rows } = shape
    const names = shape.names!
    let index = 0
    let bytes = 0
    try {
      for (const name in record) {
        if (index === names.length || name !== names[index]) return MISMATCH
        const added = columns[index]!.put(rows, record[name])
        if (added === MISMATCH) return MISMATCH
        bytes += added
        index++
      }
    } catch (error) {
      throw error instanceof Refusal ? error.toError(`record${fieldPart(names[index]!)}`) : error
    }
    return index === names.length ? bytes : MISMATCH
  }

  private fillAnother(given: AnyRecord): [Shape, number] {
    const record = withoutUndefined(given)
    const shape = this.shapeOf(record)
    const bytes = shape === undefined ? MISMATCH : this.fill(shape, record)
    if (bytes !== MISMATCH) {
      this.last = shape
      return [shape!, bytes]
    }
    this.general ??= this.addShape(undefined, [new ColumnBuilder(NESTED, this.rules, 0)])
    try {
      return [this.general, this.general.columns[0]!.put(this.general.rows, record)]
    } catch (error) {
      throw error instanceof Refusal ? error.toError('record') : error
    }
  }

  private shapeOf(record: AnyRecord): Shape | undefined {
    const names = Object.keys(record)
    if (names.length > limits.shapeFieldsMax) return undefined
    const mayAdd = this.shapes.length < limits.batchShapesMax
    let node = this.root
    for (const name of names) {
      const type = columnTypeOf(record[name])
      const byType = node.next.get(name) ?? []
      if (byType[type] === undefined) {
        if (!mayAdd || name.length > limits.shapeNameLengthMax) return undefined
        byType[type] = { next: new Map(), shape: undefined }
        node.next.set(name, byType)
      }
      node = byType[type]
    }
    if (node.shape === undefined && mayAdd) {
      const columns = names.map((name) => new ColumnBuilder(columnTypeOf(record[name]), this.rules, 1))
      node.shape = this.addShape(names, columns)
    }
    return node.shape
  }

  private addShape(names: string[] | undefined, columns: ColumnBuilder[]): Shape {
    const shape = { index: this.shapes.length, names, columns, rows: 0, form: undefined }
    this.shapes.push(shape)
    return shape
  }

  /** Takes back every record after the first `rows`. */
  truncate(rows: number): void {
    while (this.rows > rows) this.shapes[this.shapeOfRow[--this.rows]!]!.rows--
    this.runs.truncate(rows)
  }

  /** An empty builder. After a large batch of few shapes it is this one, whose memory the next will need too. */
  next(): BatchBuilder {
    if (this.bytes < REUSED_BYTES_MIN || this.shapes.length > REUSED_SHAPES_MAX) return new BatchBuilder(this.rules)
    for (const shape of this.shapes) {
      shape.rows = 0
      for (const builder of shape.columns) builder.clear()
    }
    this.runs.clear()
    this.rows = this.bytes = 0
    return this
  }

  /** The stored form, laid out in `docs/format.md`. Needs at least one record, and leaves the builder as it is. */
  seal(stamp: BatchStamp): Uint8Array {
    body.length = 0
    body.count(this.rows)
    writeValue(body, [stamp.producer, stamp.rank, stamp.enteredAt], STATE_RULES)
    column.length = 0
    this.runs.write(column, this.rows)
    body.block(column.view())
    const used = this.shapes.filter((shape) => shape.rows > 0)
    body.count(used.length)
    if (used.length > 1) {
      const places = this.shapes.map((shape) => used.indexOf(shape))
      const shapeOfRow = this.shapeOfRow.subarray(0, this.rows).map((index) => places[index]!)
      writeIndexes(body, shapeOfRow, used.length - 1)
    }
    for (const shape of used) writeShape(shape)
    return body.seal(BATCH_VERSION)
  }
}

function writeShape({ names, columns, rows }: Shape): void {
  body.count(rows)
  body.byte(names ? 1 : 0)
  body.count(columns.length)
  columns.forEach((builder, index) => {
    column.length = 0
    const range = builder.write(column, rows)
    body.text(names?.[index] ?? '')
    body.byte(builder.type)
    writeValue(body, range ? [range.min, range.max] : null, STATE_RULES)
    body.block(column.view())
  })
}

/** As in JSON, a field that is undefined is absent. */
function withoutUndefined(record: AnyRecord): AnyRecord {
  let complete = true
  for (const name in record) complete &&= record[name] !== undefined
  if (complete) return record
  const defined: AnyRecord = {}
  for (const name in record) if (record[name] !== undefined) setField(defined, name, record[name])
  return defined
}
