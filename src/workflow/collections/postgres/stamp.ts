// The line in a table's comment by which a workflow knows its own output, whichever store it runs on.
import { type Connection, literal } from '../../../connectors/postgres/connection.js'
import type { Table } from '../../../connectors/postgres/table.js'
import { contentOf } from './relation.js'

const LINE = /\n?^(Made|Filled) by the Watershed workflow (".*"): \d+ rows, checksum (\w+)\.$/m

export interface Stamp {
  /** Otherwise the table's definition is the user's. */
  made: boolean
  /** As JSON. */
  workflow: string
  checksum: string
}

export async function stampOf(db: Connection, table: Table): Promise<Stamp | undefined> {
  const [, verb, workflow, checksum] = LINE.exec(await commentOf(db, table)) ?? []
  return verb === undefined ? undefined : { made: verb === 'Made', workflow: workflow!, checksum: checksum! }
}

/** Keeps the rest of the comment. */
export async function stamp(db: Connection, table: Table, verb: 'Made' | 'Filled', workflow: string): Promise<void> {
  const { rows, checksum } = await contentOf(db, table)
  const line = `${verb} by the Watershed workflow ${JSON.stringify(workflow)}: ${rows} rows, checksum ${checksum}.`
  const rest = (await commentOf(db, table)).replace(LINE, '')
  await db.run(`COMMENT ON TABLE ${table.sql} IS ${literal(rest ? `${rest}\n${line}` : line)}`)
}

async function commentOf(db: Connection, table: Table): Promise<string> {
  return (await db.value(`SELECT obj_description($1, 'pg_class')`, [table.oid])) ?? ''
}
