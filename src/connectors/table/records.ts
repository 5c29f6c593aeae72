import { type AnyRecord, setField } from '../../records/record.js'
import { Batch } from '../read/batch.js'
import type { Cursor } from '../read/cursor.js'
import { type CellReader, Misfit, type Reading, valueOfCell } from './cells.js'
import { plainRecords } from './plain-records.js'
import { PlainRows } from './plain-rows.js'
import type { Table } from './plan.js'
import { type GoodRow, readRows } from './rows.js'

const SHOWN_LENGTH_MAX = 60

export interface Column {
  name: string
  index: number
  reading: Reading | undefined
  /** It has a reader of its own. */
  isTime: boolean
  read: CellReader
}

export async function* readTable(cursor: Cursor, table: Table): AsyncGenerator<Batch> {
  const columns = columnsOf(table)
  for await (const rows of readRows(cursor, table.layout, table.layout.firstDataLine)) {
    const batch = new Batch(cursor.name)
    if (rows instanceof PlainRows) addPlainRows(batch, rows, columns)
    else {
      for (const row of rows) {
        if (row.fault === undefined) addRow(batch, row, columns)
        else batch.refuse(row.fault, row.line)
      }
    }
    yield batch
  }
}

/** The columns that a table's records have. */
export function columnsOf({ layout, readings, time, select }: Table): Column[] {
  const indexes = select?.map((name) => layout.names.indexOf(name)) ?? [...layout.names.keys()]
  return indexes
    .filter((index) => index !== -1 && (readings[index] !== undefined || !layout.unnamed.includes(index)))
    .map((index) => {
      const reading = readings[index]
      const isTime = index === time?.index
      const read = isTime ? time.read : (cell: string) => valueOfCell(cell, reading)
      return { name: layout.names[index]!, index, reading, isTime, read }
    })
}

function addPlainRows(batch: Batch, rows: PlainRows, columns: Column[]): void {
  const recordAt = plainRecords(rows, columns)
  for (let row = 0; row < rows.length; row++) {
    const record = recordAt(row)
    if (record !== undefined) batch.add(record, rows.firstLine + row)
    else addRow(batch, rows.row(row), columns)
  }
}

function addRow(batch: Batch, { cells, text, line }: GoodRow, columns: Column[]): void {
  const record: AnyRecord = {}
  for (const { name, index, reading, read } of columns) {
    const cell = cells[index] ?? ''
    const value = read(cell)
    if (value instanceof Misfit) {
      const way = `Correct it, or give the column another type in "types"${reading?.inferred ? ' and reset the source' : ''}.`
      const fact = value.namesWayOut ? value.fact : `${value.fact}. ${way}`
      batch.refuse({ found: text, fact: `has ${quoted(cell)} for "${name}", which ${fact}` }, line)
      return
    }
    setField(record, name, value)
  }
  batch.add(record, line)
}

export function quoted(text: string): string {
  return JSON.stringify(text.length > SHOWN_LENGTH_MAX ? `${text.slice(0, SHOWN_LENGTH_MAX)}…` : text)
}
