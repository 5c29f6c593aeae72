import { type AnyRecord, setField } from '../../records/record.js'
import { Batch } from '../read/batch.js'
import type { Cursor } from '../read/cursor.js'
import { type CellReader, Misfit, type Reading, valueOfCell } from './cells.js'
import type { Table } from './plan.js'
import { type GoodRow, readRows } from './rows.js'

const SHOWN_LENGTH_MAX = 60

interface Column {
  name: string
  index: number
  reading: Reading | undefined
  read: CellReader | undefined
}

export async function* readTable(cursor: Cursor, { layout, readings, time }: Table): AsyncGenerator<Batch> {
  const columns = layout.names
    .map((name, index) => ({
      name,
      index,
      reading: readings[index],
      read: index === time?.index ? time.read : undefined,
    }))
    .filter(({ index, reading }) => reading !== undefined || !layout.unnamed.includes(index))
  for await (const rows of readRows(cursor, layout, layout.firstDataLine)) {
    const batch = new Batch(cursor.name)
    for (const row of rows) {
      if (row.fault === undefined) addRow(batch, row, columns)
      else batch.refuse(row.fault, row.line)
    }
    yield batch
  }
}

function addRow(batch: Batch, { cells, text, line }: GoodRow, columns: Column[]): void {
  const record: AnyRecord = {}
  for (const { name, index, reading, read } of columns) {
    const cell = cells[index] ?? ''
    const value = read === undefined ? valueOfCell(cell, reading) : read(cell)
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
