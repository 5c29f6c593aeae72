import { print } from './output.js'
import { printable } from './wording.js'

export interface Column<Row> {
  title: string
  alignRight?: boolean
  /** A list is shown one item to a line. */
  cell(row: Row): string | readonly string[]
}

export async function printTable<Row>(columns: readonly Column<Row>[], rows: readonly Row[]): Promise<void> {
  const { default: Table } = await import('cli-table3')
  const cells = rows.map((row) => columns.map((column) => [column.cell(row)].flat().map(printable).join('\n')))
  const table = new Table({
    head: columns.map((column) => column.title),
    colAligns: columns.map((column) => (column.alignRight ? 'right' : 'left')),
    // Rules between rows help only where a row takes several lines.
    style: { head: [], border: [], compact: !cells.flat().some((cell) => cell.includes('\n')) },
  })
  table.push(...cells)
  await print(`${table.toString()}\n`)
}
