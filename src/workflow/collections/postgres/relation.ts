import { createHash } from 'node:crypto'
import type { Connection } from '../../../connectors/postgres/connection.js'
import { type Column, columnsOf, findTable, indexesOf, type Table } from '../../../connectors/postgres/table.js'
import type { PostgresCollection } from '../../../define/collection.js'

/** What holds rows itself: a plain table, or a partition or child of one. */
export interface Leaf {
  oid: string
  sql: string
  /** Changes when its rows are laid out anew, as by TRUNCATE or VACUUM FULL. */
  file: string
  blocks: number
  /** Reading it by its own name is allowed, and gives the rows that its parent shows of it. */
  direct: boolean
}

export interface Relation {
  table: Table
  columns: Map<string, Column>
  /** The primary key, if it holds across all leaves. */
  key: Column[]
  /** By oid. Undefined if its rows have no fixed places, as in a view or a foreign table. */
  leaves: Leaf[] | undefined
}

export async function relationOf(db: Connection, owner: string, collection: PostgresCollection): Promise<Relation> {
  const table = await findTable(db, owner, collection, {})
  const columns = await columnsOf(db, table)
  const leaves = await leavesOf(db, table)
  const [index] = await indexesOf(db, table)
  const isKeyed = index?.primary && leaves && (table.kind === 'p' || leaves.length === 1)
  return { table, columns, leaves, key: isKeyed ? index.columns.map((name) => columns.get(name)!) : [] }
}

async function leavesOf(db: Connection, table: Table): Promise<Leaf[] | undefined> {
  const rows = await db.rows<[string, string, string, string, string, string]>(
    `WITH RECURSIVE family (member) AS (
       SELECT $1::oid UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = member
     )
     SELECT c.oid, format('%I.%I', nspname, relname), pg_relation_filenode(c.oid),
       pg_relation_size(c.oid) / current_setting('block_size')::int,
       c.oid = $1 OR (has_table_privilege(c.oid, 'SELECT') AND has_schema_privilege(n.oid, 'USAGE')
         AND NOT row_security_active(c.oid) AND NOT row_security_active($1)), relkind
     FROM family JOIN pg_class c ON c.oid = member JOIN pg_namespace n ON n.oid = relnamespace
     WHERE relkind <> 'p' ORDER BY c.oid`,
    [table.oid],
  )
  if (rows.some((row) => row[5] !== 'r' && row[5] !== 'm')) return undefined
  return rows.map(([oid, sql, file, blocks, direct]) => ({ oid, sql, file, blocks: +blocks, direct: direct === 't' }))
}

/** Up to the end of a WHERE clause. */
export function fromLeaf({ table }: Relation, leaf: Leaf): string {
  return leaf.direct ? `FROM ONLY ${leaf.sql} t WHERE true` : `FROM ${table.sql} t WHERE t.tableoid = ${leaf.oid}`
}

export function digestOf(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 16)
}

export function shapeOf(columns: Map<string, Column>): string[][] {
  return [...columns.values()].map(({ name, type }) => [name, type])
}

/** Of all that the rows hold, in any order. It needs `TEXT_FORMS`. */
export async function contentOf(db: Connection, table: Table): Promise<{ rows: number; checksum: string }> {
  const [found] = await db.rows(
    `SELECT count(*), sum(hashtextextended(ROW(t.*)::text COLLATE "C", 0)) FROM ${table.sql} t`,
  )
  return { rows: Number(found![0]), checksum: digestOf([found![1], shapeOf(await columnsOf(db, table))]) }
}
