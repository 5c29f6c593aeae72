import type { DirectBuffer } from '../bytes.js'
import type { AnyRecord } from '../record.js'
import { assemble, type RowReader } from './assemble.js'
import { BOOLEAN, NUMBER, STRING } from './format.js'

const SCANNED: unique symbol = Symbol.for('watershed.scanned')

/** An array of records, or `ScannedRecords`. */
export interface RecordList<R = unknown> {
  readonly length: number
  at(index: number): R | undefined
}

/** The fields that some rows have, in order. Such rows share one object. */
export interface Form {
  readonly names: readonly string[]
}

/** The memory of scanned rows. A cell holds one flat value: its `number` is that, or where its string starts. */
export class Cells {
  constructor(
    readonly types: Uint8Array,
    readonly numbers: Float64Array,
    readonly ends: Int32Array,
    /** By row; undefined for a record that is held whole. */
    readonly forms: (Form | undefined)[] = [],
    /** By row: its first cell, or its place among the whole records. */
    readonly firsts: number[] = [],
  ) {}

  static sized(count: number): Cells {
    return new Cells(new Uint8Array(count), new Float64Array(count), new Int32Array(count))
  }

  copy(count: number, rows: number): Cells {
    const { types, numbers, ends, forms, firsts } = this
    return new Cells(
      types.slice(0, count),
      numbers.slice(0, count),
      ends.slice(0, count),
      forms.slice(0, rows),
      firsts.slice(0, rows),
    )
  }
}

/**
 * Records that have been found in UTF-8 text, and not made into objects: a batch takes them straight into its columns.
 * It lies in its reader's memory, and holds only until that reads on.
 */
export class ScannedRecords implements RecordList<AnyRecord> {
  readonly [SCANNED] = true
  readonly view: DataView
  length = 0
  cellCount = 0
  private lastIndex = 0
  private whole: AnyRecord[] = []
  private text: string | undefined = undefined
  private readonly readers = new Map<Form, RowReader>()

  constructor(
    /** Every string in it is followed by three more bytes at least. */
    readonly bytes: Buffer,
    readonly isAscii: boolean,
    readonly cells: Cells,
  ) {
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
  }

  /** The row's cells have been set, from `cellCount` on. */
  addRow(form: Form): void {
    this.cells.forms[this.length] = form
    this.cells.firsts[this.length++] = this.cellCount
    this.cellCount += form.names.length
  }

  push(record: AnyRecord): void {
    this.cells.forms[this.length] = undefined
    this.cells.firsts[this.length++] = this.whole.push(record) - 1
  }

  at(row: number): AnyRecord {
    const form = this.cells.forms[row]
    if (form === undefined) return this.whole[this.cells.firsts[row]!]!
    return (this.readers.get(form) ?? this.readerOf(form))(this.cells.firsts[row]!)
  }

  /** The first row from `first` on that differs from it in its fields or their types. Their cells lie in a row. */
  endOfLike(first: number): number {
    const { types, forms } = this.cells
    const form = forms[first]
    if (form === undefined) return first + 1
    const width = form.names.length
    let end = first + 1
    // Row by row: to find the form's end first would cross the block again at each change of type, such as a null.
    for (let cell = this.cells.firsts[first]! + width; end < this.length && forms[end] === form; end++)
      for (const past = cell + width; cell < past; cell++) if (types[cell] !== types[cell - width]) return end
    return end
  }

  /** Undefined if the row lacks the field, or is held whole. */
  field(row: number, name: string): unknown {
    const names = this.cells.forms[row]?.names
    if (names === undefined) return undefined
    if (names[this.lastIndex] !== name) {
      if (!names.includes(name)) return undefined
      this.lastIndex = names.indexOf(name)
    }
    return this.valueIn(this.cells.firsts[row]! + this.lastIndex)
  }

  /** One with memory of its own. */
  copy(): ScannedRecords {
    const { length, cellCount, whole } = this
    const copy = new ScannedRecords(Buffer.from(this.bytes), this.isAscii, this.cells.copy(cellCount, length))
    return Object.assign(copy, { length, cellCount, whole })
  }

  valueIn(cell: number): unknown {
    const { types, numbers, ends } = this.cells
    const type = types[cell]
    const number = numbers[cell]!
    if (type !== STRING) return type === NUMBER ? number : type === BOOLEAN ? number === 1 : null
    if (!this.isAscii) return (this.bytes as DirectBuffer).utf8Slice(number, ends[cell]!)
    this.text ??= this.bytes.toString('latin1')
    return this.text.slice(number, ends[cell])
  }

  private readerOf(form: Form): RowReader {
    const columns = form.names.map((_, index) => new FieldOfRows(this, index))
    const reader = assemble([...form.names], [], columns)
    this.readers.set(form, reader)
    return reader
  }
}

class FieldOfRows {
  constructor(
    private readonly records: ScannedRecords,
    private readonly index: number,
  ) {}

  at(firstCell: number): unknown {
    return this.records.valueIn(firstCell + this.index)
  }
}

/** Not by its class: the reader may be from another copy of the engine. */
export function isScanned(list: unknown): list is ScannedRecords {
  return (list as ScannedRecords | undefined)?.[SCANNED] === true
}

export function arrayOf<R>(list: RecordList<R>): R[] {
  if (Array.isArray(list)) return list
  const records: R[] = []
  for (let index = 0; index < list.length; index++) records.push(list.at(index)!)
  return records
}
