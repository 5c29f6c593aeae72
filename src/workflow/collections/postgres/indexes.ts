import { rest } from '../../../connectors/database/patience.js'
import { type Connection, IDLE_MS_MAX, quoted, stateOf } from '../../../connectors/postgres/connection.js'
import type { Surroundings } from '../contract.js'
import { digestOf, type Leaf, type Relation } from './relation.js'
import { isText, sortedBy, type Term } from './sorting.js'

const POLL_MS = 50
/** No privilege, a standby, or a value or a key that is too large. */
const CANNOT = /^(?:42501|25006|54)/
/** The bits of `pg_index.indoption`. */
const DESCENDING = 1
const NULLS_FIRST = 2

type Indexed = Pick<Leaf, 'oid' | 'sql'>

export function indexStatement(table: Indexed, terms: readonly Term[], how: 'CONCURRENTLY' | ''): string {
  return `CREATE INDEX ${how} ${quoted(indexName(table, terms))} ON ${table.sql} (${sortedBy(terms, '')})`
}

function indexName({ oid }: Indexed, terms: readonly Term[]): string {
  return `watershed_${oid}_${digestOf(sortedBy(terms, ''))}`
}

/** Those with no index that gives this order, forwards or backwards. */
export async function unserved(db: Connection, tables: readonly Indexed[], terms: readonly Term[]): Promise<Indexed[]> {
  const options = terms.map(({ column, descending }) => {
    return (descending ? DESCENDING : 0) | (descending === column.notNull ? NULLS_FIRST : 0)
  })
  const served = await db.rows(
    `SELECT indrelid FROM pg_index WHERE indrelid = ANY ($1::oid[]) AND indisvalid AND indpred IS NULL AND (
       SELECT count(*) = cardinality($2::text[]) AND (bool_and(indoption[place - 1] = bits)
         OR bool_and(indoption[place - 1] = bits # ${DESCENDING | NULLS_FIRST}))
       FROM unnest($2::text[], $3::int[], $4::bool[]) WITH ORDINALITY AS term (field, bits, is_text, place)
       JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[place - 1] AND attname = field
       JOIN pg_opclass o ON o.oid = indclass[place - 1] AND opcdefault
       JOIN pg_am a ON a.oid = opcmethod AND amname = 'btree'
       WHERE NOT is_text OR indcollation[place - 1] = 'pg_catalog."C"'::regcollation)`,
    [
      tables.map(({ oid }) => oid),
      terms.map(({ column }) => column.name),
      options,
      terms.map(({ column }) => isText(column)),
    ],
  )
  const oids = new Set(served.flat())
  return tables.filter(({ oid }) => !oids.has(oid))
}

/** Leaf by leaf, since a partitioned table as a whole cannot be indexed without blocking its writers. */
export async function ensureIndex(
  db: Connection,
  relation: Relation,
  terms: Term[],
  { owner, log, signal }: Surroundings,
): Promise<void> {
  for (const leaf of await unserved(db, relation.leaves ?? [], terms)) {
    try {
      await build(db, leaf, terms, signal)
    } catch (error) {
      if (!CANNOT.test(stateOf(error) ?? '')) throw error
      return log.warn(
        `${owner} has no index for its order, so the server sorts each piece. It could not make one: ` +
          `${(error as Error).message}. This would serve: CREATE INDEX ON ${leaf.sql} (${sortedBy(terms, '')})`,
      )
    }
  }
}

async function build(db: Connection, leaf: Indexed, terms: Term[], signal: AbortSignal): Promise<void> {
  const lock = `hashtext('watershed index'), ${leaf.oid}::oid::int4`
  // Waiting inside a statement would deadlock: a concurrent build waits for every older statement.
  while ((await db.value(`SELECT pg_try_advisory_lock(${lock})`)) === 'f') await rest(POLL_MS, signal)
  // A frozen process must not keep the lock.
  await db.run(`SET idle_session_timeout = ${IDLE_MS_MAX}`)
  try {
    if ((await unserved(db, [leaf], terms)).length === 0) return
    await dropUnfinished(db, leaf, terms)
    await db.run(indexStatement(leaf, terms, 'CONCURRENTLY'))
  } catch (error) {
    await dropUnfinished(db, leaf, terms).catch(() => {})
    throw error
  } finally {
    await db.run(`RESET idle_session_timeout; SELECT pg_advisory_unlock(${lock})`).catch(() => {})
  }
}

async function dropUnfinished(db: Connection, leaf: Indexed, terms: Term[]): Promise<void> {
  const unfinished = await db.value(
    `SELECT indexrelid::regclass FROM pg_index JOIN pg_class c ON c.oid = indexrelid
     WHERE indrelid = $1 AND relname = $2 AND NOT indisvalid`,
    [leaf.oid, indexName(leaf, terms)],
  )
  if (unfinished !== undefined) await db.run(`DROP INDEX CONCURRENTLY ${unfinished}`)
}
