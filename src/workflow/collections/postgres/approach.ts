// What may be done to the place where an output goes.
import type { Connection } from '../../../connectors/postgres/connection.js'
import { lookUpTable, qualified, type Table } from '../../../connectors/postgres/table.js'
import type { PostgresCollection } from '../../../define/collection.js'
import { UsageError } from '../../../model/errors.js'
import type { Surroundings } from '../contract.js'
import { contentOf } from './relation.js'
import { stampOf } from './stamp.js'

export type Approach =
  /** A new table, which takes the place of any `table`. */
  | { to: 'make'; schema: string; table: Table | undefined }
  /** Into the user's table. Only its owner can stamp it. */
  | { to: 'append' | 'fill' | 'refill'; table: Table; owned: boolean }

/** Throws a `UsageError` if nothing may. */
export async function approachOf(
  db: Connection,
  collection: PostgresCollection,
  surroundings: Surroundings,
): Promise<Approach> {
  const { owner } = surroundings
  const table = await lookUpTable(db, collection.table, collection.schema)
  const approach: Approach = table
    ? await approachTo(db, table, collection, surroundings)
    : { to: 'make', schema: await schemaOf(db, owner, collection), table }
  const refuse = (reason: string): never => {
    throw new UsageError(
      `${owner} cannot write ${table?.sql ?? qualified(collection.table, collection.schema)}: ${reason}`,
    )
  }
  const need = async (kind: string, object: string, privilege: string): Promise<void> => {
    if ((await db.value(`SELECT has_${kind}_privilege($1::text, $2)`, [object, privilege])) === 't') return
    refuse(`its role lacks the privilege ${privilege} on the ${kind} ${object}. Grant it.`)
  }

  if ((await db.value('SELECT pg_is_in_recovery()')) === 't') refuse('the server is a standby. Connect to the primary.')
  if (approach.to === 'make') await need('schema', approach.schema, 'CREATE')
  else await need('table', approach.table.sql, 'INSERT')
  if (approach.to === 'refill') await need('table', approach.table.sql, 'TRUNCATE')
  if (!isRepeatable(approach, collection))
    await need('database', (await db.value('SELECT current_database()'))!, 'TEMPORARY')
  if (table && approach.to === 'make' && !(await isOwned(db, table))) {
    refuse('only its owner can replace it. Connect as that role, or name another table.')
  }
  if (table && (approach.to === 'make' || approach.to === 'refill')) {
    const dependant = await dependantOf(db, table, approach.to)
    if (dependant) refuse(`${dependant} depends on it. Drop that, or empty the table so that it is filled as it is.`)
  }
  return approach
}

/** Whether writing twice leaves the same as writing once. */
export function isRepeatable({ to }: Approach, { ifExists }: PostgresCollection): boolean {
  return to === 'make' && ifExists !== 'append'
}

async function approachTo(
  db: Connection,
  table: Table,
  { ifExists }: PostgresCollection,
  { owner, workflow }: Surroundings,
): Promise<Approach> {
  if (table.kind !== 'r' && table.kind !== 'p') {
    throw new UsageError(`${owner} cannot write ${table.sql}, which is a view or a foreign table. Name a table.`)
  }
  const owned = await isOwned(db, table)
  const stamp = await stampOf(db, table)
  const isOurs = stamp?.workflow === JSON.stringify(workflow)
  const make: Approach = { to: 'make', schema: table.schema, table }
  if (ifExists === 'append') {
    // No objects made a table with no columns, to which nothing could be added.
    const isBlank = isOurs && stamp.made && (await isEmpty(db, table)) && (await isIntact(db, table, stamp.checksum))
    return isBlank ? make : { to: 'append', table, owned }
  }
  if (await isEmpty(db, table)) {
    return isOurs && stamp.made && (await isIntact(db, table, stamp.checksum)) ? make : { to: 'fill', table, owned }
  }
  if (ifExists !== 'replace' && !(isOurs && (await isIntact(db, table, stamp.checksum)))) {
    const fact = isOurs
      ? 'has changed since this workflow wrote it'
      : 'holds rows that are not known to be this workflow’s'
    throw new UsageError(
      `${owner} would overwrite ${table.sql}, which ${fact}. Name another table, or set "ifExists" to 'replace' or 'append'.`,
    )
  }
  const hasKin = await db.value('SELECT 1 FROM pg_inherits WHERE $1 IN (inhrelid, inhparent) LIMIT 1', [table.oid])
  return stamp?.made === false || table.kind === 'p' || hasKin ? { to: 'refill', table, owned } : make
}

async function isEmpty(db: Connection, table: Table): Promise<boolean> {
  return (await db.rows(`SELECT FROM ${table.sql} LIMIT 1`)).length === 0
}

async function isIntact(db: Connection, table: Table, checksum: string): Promise<boolean> {
  return (await contentOf(db, table)).checksum === checksum
}

async function isOwned(db: Connection, table: Table): Promise<boolean> {
  return (await db.value(`SELECT pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = $1`, [table.oid])) === 't'
}

async function schemaOf(db: Connection, owner: string, { schema }: PostgresCollection): Promise<string> {
  const found = await db.value('SELECT nspname FROM pg_namespace WHERE nspname = coalesce($1, current_schema())', [
    schema,
  ])
  if (found !== undefined) return found
  if (schema === undefined) throw new UsageError(`${owner} has no schema in its search path. Give one as "schema".`)
  throw new UsageError(`${owner} names the schema ${JSON.stringify(schema)}, which does not exist. Create it.`)
}

/** What would stop DROP or TRUNCATE. A table's own parts also depend on it automatically, and go with it. */
function dependantOf(db: Connection, table: Table, to: 'make' | 'refill'): Promise<string | undefined> {
  return db.value(
    `SELECT pg_describe_object(classid, objid, 0) FROM pg_depend d
     WHERE refclassid = 'pg_class'::regclass AND refobjid = $1 AND deptype = 'n'
       AND ($2 OR classid = 'pg_constraint'::regclass) AND NOT EXISTS (
         SELECT FROM pg_depend WHERE (classid, objid, refclassid, refobjid) = (d.classid, d.objid, d.refclassid, d.refobjid)
         AND deptype IN ('a', 'i'))`,
    [table.oid, to === 'make'],
  )
}
