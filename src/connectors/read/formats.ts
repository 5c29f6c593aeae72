import type { Format } from '../format.js'
import type { Table } from '../table/plan.js'
import type { Batch } from './batch.js'
import type { Cursor } from './cursor.js'
import { readJson } from './json.js'
import { readLines } from './lines.js'

/** Reads on from the cursor. At each yield, its `place` is just past that batch. A table with no rows has no `table`. */
export async function* readBatches(cursor: Cursor, format: Format, table: Table | undefined): AsyncGenerator<Batch> {
  if (format === 'ndjson' || format === 'lines') yield* readLines(cursor, format)
  else if (format === 'json') yield* readJson(cursor)
  else if (table !== undefined) yield* (await import('../table/records.js')).readTable(cursor, table)
}
