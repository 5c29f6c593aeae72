// A transaction that will commit a cursor value below a visible one took its value earlier, so it is open now.
// Once all that are open now have ended, the table is complete up to the highest value that is visible now.
import type { OpenContext } from '../../define/types.js'
import { rest } from '../database/patience.js'
import { type Connection, quoted } from './connection.js'
import type { Cursor } from './plan.js'
import type { Table } from './table.js'

const LOOK_MS_MAX = 100
const WARN_AFTER_MS = 10_000

// Locks, and not transaction ids: a transaction has no id until its first write, which comes after nextval or now().
// Every role may see all locks, and they go only after the commit has become visible.
const HERE = '(SELECT oid FROM pg_database WHERE datname = current_database())'
const WRITERS = `SELECT virtualtransaction, pid FROM pg_locks
  WHERE database = ${HERE} AND relation = ANY ($1::oid[]) AND mode = 'RowExclusiveLock'`
const EVERYONE = `SELECT virtualtransaction, pid FROM pg_locks
  WHERE (pid IS NULL AND database = ${HERE}) OR (locktype = 'virtualxid' AND pid <> pg_backend_pid()
    AND pid NOT IN (SELECT pid FROM pg_stat_activity WHERE usesysid IS NULL OR datid IS DISTINCT FROM ${HERE}))`

/** The highest cursor value that is visible, if it lies past `after`. A row that is dated ahead waits for its time. */
export function highest(
  db: Connection,
  table: Table,
  { column }: Cursor,
  after: string[],
): Promise<string | undefined> {
  const name = quoted(column.name)
  const ceiling = column.base.startsWith('timestamp') ? 'now()' : column.base === 'numeric' ? `'Infinity'` : undefined
  // With more than the cursor in it, the position may lie among rows of one value.
  const floor = after.length === 0 ? 'true' : `${name} ${after.length > 1 ? '>=' : '>'} $1`
  const query = `SELECT max(${name}) FROM ${table.sql} WHERE ${floor} ${ceiling ? `AND ${name} < ${ceiling}` : ''}`
  return db.value(query, after.slice(0, 1))
}

/** Resolves when no transaction is left that may hold a cursor value from before the call, or at a stop. */
export async function outlastWriters(
  db: Connection,
  table: Table,
  { sequence, delayMs }: Cursor,
  { signal, log }: Pick<OpenContext, 'signal' | 'log'>,
): Promise<void> {
  type Open = [transaction: string, pid: string | null]
  // nextval locks its sequence until the transaction ends. Any transaction at all may be about to write its now().
  const look = (): Promise<Open[]> => (sequence ? db.rows(WRITERS, [[table.oid, sequence.oid]]) : db.rows(EVERYONE))
  if (delayMs > 0) await rest(delayMs, signal)
  let warnAt = performance.now() + WARN_AFTER_MS
  let open = await look()
  // One that is prepared for a two-phase commit loses its process, and may change its name.
  for (const counts of [() => true, ([, pid]: Open) => pid === null]) {
    const awaited = new Set(open.filter(counts).map(([transaction]) => transaction))
    for (let waitMs = 2; !signal.aborted; waitMs = Math.min(2 * waitMs, LOOK_MS_MAX)) {
      const left = open.find(([transaction]) => awaited.has(transaction))
      if (left === undefined) break
      if (performance.now() > warnAt) {
        const holder = left[1] === null ? 'a prepared transaction' : `the transaction of backend ${left[1]}`
        log.warn(`New rows of ${table.sql} wait until ${holder} ends, since it may yet commit earlier ones.`)
        warnAt = Number.POSITIVE_INFINITY
      }
      await rest(waitMs, signal)
      open = await look()
    }
  }
}
