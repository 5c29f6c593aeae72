import { cellsOf, type Row } from './rows.js'

const TITLE_ROWS_MAX = 20
const NUMERIC = /^\s*[-+]?\d[\d.,]*\s*$/

/**
 * The index of the header. It is the first row, unless the rows above a later one are plainly a title or notes:
 * they fill fewer cells than it, and either an empty line sets it off or it has words above numbers.
 */
export function findHeader(rows: Row[]): number {
  let filledAbove = 0
  for (let index = 1; index < Math.min(rows.length - 1, TITLE_ROWS_MAX); index++) {
    const above = rows[index - 1]!
    if (above.fault !== undefined) return 0
    filledAbove = Math.max(filledAbove, filledIn(above.cells))
    const cells = cellsOf(rows[index])
    if (filledAbove > Math.max(2, cells.length / 2) || filledIn(cells) <= filledAbove) continue
    const below = rows.slice(index + 1).map(cellsOf)
    if (below.filter((row) => row.length === cells.length).length <= below.length / 2) return 0
    if (cells.some((cell) => NUMERIC.test(cell))) return 0
    const isSetOff = rows[index]!.line > above.line + above.lineCount
    const isOverNumbers = cells.some(
      (cell, column) =>
        cell !== '' && below.every((row) => isNumberOrAbsent(row, column)) && below.some((row) => row[column]),
    )
    // A header such as `,a,b` has as many fields as its rows, and fills most of them.
    const isAboveSparse = above.cells.length < cells.length || filledAbove < cells.length / 2
    if (isSetOff ? isAboveSparse || above.cells[0] !== '' : isAboveSparse && isOverNumbers) return index
  }
  return 0
}

/**
 * Gives each column a name of its own: `column_3` if it has none, `price_2` for a second `price`.
 * A name that `wanted` has in another letter case takes that spelling, since the user's code will use it.
 */
export function nameColumns(cells: readonly string[], wanted: readonly string[]): string[] {
  const respelled = [...cells]
  for (const name of wanted) {
    const alike = cells.filter((cell) => cell.toLowerCase() === name.toLowerCase())
    if (alike.length === 1 && !wanted.includes(alike[0]!)) respelled[cells.indexOf(alike[0]!)] = name
  }
  const given = new Set(respelled)
  const used = new Set<string>()
  return respelled.map((cell, index) => {
    const base = cell || `column_${index + 1}`
    let name = base
    for (let copy = 2; used.has(name) || (name !== cell && given.has(name)); copy++) name = `${base}_${copy}`
    used.add(name)
    return name
  })
}

function filledIn(cells: string[]): number {
  return cells.filter((cell) => cell.trim() !== '').length
}

function isNumberOrAbsent(cells: string[], column: number): boolean {
  return !cells[column] || NUMERIC.test(cells[column])
}
