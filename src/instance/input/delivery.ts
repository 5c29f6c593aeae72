import type { InputOptions, Meta } from '../../define/types.js'
import type { CompiledFilter } from '../../filter/compile.js'
import type { InputSpec } from '../../model/catalog.js'
import type { Entry } from '../../model/log.js'
import { slotOfOffset } from '../../model/slots.js'
import type { RowReader } from '../../records/batch/assemble.js'
import type { Origin } from '../../records/batch/format.js'
import { Batch } from '../../records/batch/reader.js'
import type { AnyRecord } from '../../records/record.js'
import { RowKeys } from './row-keys.js'

export interface OpenInput {
  spec: InputSpec
  options: InputOptions
  filter: CompiledFilter | undefined
  origin: Origin
}

/** The rows of one entry that are this instance's to process. */
export class Delivery {
  readonly batch: Batch
  readonly rows: Int32Array
  readonly keys: RowKeys | undefined
  readonly read: RowReader
  readonly times: Float64Array | undefined
  /** The next of `rows` to take. */
  at = 0

  constructor(
    readonly input: OpenInput,
    readonly entry: Entry,
    startRows: Int32Array | number,
  ) {
    const { spec, options, filter } = input
    const batch = Batch.of(spec.stream, entry)
    const announcement = entry.kind === 'announcement'
    const keyed = spec.policy === 'keyed' && !announcement
    const bySlot = typeof startRows === 'number' ? undefined : startRows
    let rows = rowsFrom(bySlot ? 0 : (startRows as number), batch.rows)
    if (bySlot && !keyed) rows = keep(rows, (row) => row >= bySlot[slotOfOffset(entry.offset + row)]!)
    if (filter && !announcement) {
      const matches = batch.matcher(filter)
      rows = matches ? keep(rows, matches) : rows.subarray(0, 0)
    }
    const keys = keyed && rows.length > 0 ? new RowKeys(batch, options.key!, rows) : undefined
    if (bySlot && keys) {
      const { codes } = keys
      // A record with no key is dealt by its place, so that one instance makes its dead letter.
      const starts = Int32Array.from(keys.found, (found) => ('slot' in found ? bySlot[found.slot]! : -1))
      rows = keep(rows, (row) => {
        const start = starts[codes[row]!]!
        return row >= (start < 0 ? bySlot[slotOfOffset(entry.offset + row)]! : start)
      })
    }
    this.batch = batch
    this.rows = rows
    this.keys = keys
    this.read = batch.records(announcement ? undefined : rows.length > 0 ? options.select : [])
    this.times = rows.length > 0 ? batch.times : undefined
  }

  get done(): boolean {
    return this.at === this.rows.length
  }

  timeOf(row: number): number {
    return this.times === undefined ? Number.NaN : this.times[row]!
  }

  metaOf(row: number): Meta {
    const { producer, rank } = this.batch.stamp
    const { offset, storedAt } = this.entry
    const time = this.timeOf(row)
    const stream = this.input.spec.stream
    return { stream, offset: offset + row, time: Number.isNaN(time) ? undefined : time, storedAt, producer, rank }
  }

  /** Tells this row from every other that the module reads. */
  idOf(row: number): string {
    const { kind, seq, offset } = this.entry
    return `${this.input.spec.id}/${kind === 'announcement' ? `announcement-${seq}` : offset + row}`
  }

  /** The record as it was stored, whatever `select` left out or a call changed. */
  original(row: number): AnyRecord {
    return this.batch.records()(row)
  }

  /** Where a dead letter came from. */
  placeOf(row: number): AnyRecord {
    return { stream: this.input.spec.stream, offset: this.entry.offset + row }
  }
}

function rowsFrom(first: number, end: number): Int32Array {
  const rows = new Int32Array(Math.max(0, end - first))
  for (let index = 0; index < rows.length; index++) rows[index] = first + index
  return rows
}

function keep(rows: Int32Array, wanted: (row: number) => boolean): Int32Array {
  let kept = 0
  for (let index = 0; index < rows.length; index++) if (wanted(rows[index]!)) rows[kept++] = rows[index]!
  return rows.subarray(0, kept)
}
