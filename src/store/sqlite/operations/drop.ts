import type { Range, Span } from '../../backend.js'
import type { Connection } from '../connection.js'
import { tuning } from '../tuning.js'
import { list } from './items.js'

const SHELF = '(SELECT id FROM shelves WHERE name = ?)'

export function drop(db: Connection, spans: Span[]): boolean {
  let rowsLeft: number = tuning.upkeepRowsMax
  let bytesLeft: number = tuning.upkeepBytesMax
  for (const range of spans.flatMap((span) => rangesOf(db, span))) {
    let end: number | undefined
    for (const { place, size } of list(db, range, rowsLeft)) {
      end = place + 1
      rowsLeft--
      bytesLeft -= size
      if (bytesLeft <= 0) break
    }
    if (end === undefined) continue
    db.run(`DELETE FROM items WHERE shelf = ${SHELF} AND place >= ? AND place < ?`, range.shelf, range.from, end)
    db.run('DELETE FROM shelves WHERE name = ? AND NOT EXISTS (SELECT 1 FROM items WHERE shelf = id)', range.shelf)
    if (rowsLeft === 0 || bytesLeft <= 0) return true
  }
  return false
}

/** No shelf is empty, so a prefix that has more of them than are given uses up the call's rows. */
function rangesOf(db: Connection, span: Span): Range[] {
  if (!('prefix' in span)) return [span]
  // "0" is the character after the slash.
  const past = `${span.prefix.slice(0, -1)}0`
  const sql = 'SELECT name FROM shelves WHERE name >= ? AND name < ? LIMIT ?'
  const shelves = db.all<{ name: string }>(sql, span.prefix, past, tuning.upkeepRowsMax)
  return shelves.map(({ name }) => ({ shelf: name, from: 0, to: 2 ** 53 }))
}
