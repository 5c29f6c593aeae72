import { type Commit, LOOK_BACK_MAX, type Look, type Row, type Turn } from '../backend.js'
import { Bodies } from './bodies.js'
import type { Database } from './database.js'
import { onStandby } from './failures.js'
import { refuseNewerFormat } from './migrate.js'
import { FORMAT } from './migrations.js'
import { literal, NOW } from './sql.js'

const FORGOTTEN_ROWS_MAX = 5000

export async function look(db: Database, since: number, turn?: Turn): Promise<Look> {
  const isWhole = `(${since} = 0 OR ${since} NOT BETWEEN head.revision - ${LOOK_BACK_MAX} AND head.revision)`
  // One statement, and so one moment. OFFSET keeps the test of the head apart, which spares an idle store the scan.
  const select = `
    SELECT NULL, NULL, watershed_format, revision, ${NOW}, ${isWhole}, turn_writer, pg_is_in_recovery() FROM head
    UNION ALL
    SELECT key, value, NULL, NULL, NULL, NULL, NULL, NULL FROM head, LATERAL (
      SELECT key, value FROM ledger
      WHERE head.revision <> ${since} AND CASE WHEN ${isWhole} THEN value IS NOT NULL ELSE revision > ${since} END
      OFFSET 0
    ) changed`
  const found = await (turn ? db.writeThenRead(takeTurn(turn), select) : db.read(select))
  const [, , format, revision, now, whole, turnWriter, isStandby] = found.find(([key]) => key === null)!
  // A pooler may change servers behind a connection.
  if (isStandby === 't') throw onStandby(db.name)
  refuseNewerFormat(db, Number(format))
  return {
    now: Number(now),
    revision: Number(revision),
    whole: whole === 't',
    rows: found.flatMap(([key, value = null]): Row[] => (key === null ? [] : [[key!, value]])),
    hasTurn: turnWriter === turn?.writer,
  }
}

function takeTurn({ writer, ms }: Turn): string {
  return `
    UPDATE head SET turn_writer = ${literal(writer)}, turn_until = ${ms > 0 ? `${NOW} + ${Math.ceil(ms)}` : 0}
    WHERE watershed_format = ${FORMAT} AND (turn_writer = ${literal(writer)} OR turn_until <= ${NOW})`
}

export async function commit(db: Database, { revision, writer, rows, items }: Commit): Promise<boolean> {
  const bodies = new Bodies()
  const labels = items.map(({ shelf, place, size, records, note, body }) => {
    const where = typeof body === 'string' ? { blob: body } : { at: bodies.add(body) }
    return { shelf, place, size, records, note, ...where }
  })
  const [answer] = await db.call('commit_revision', [
    db.channel,
    revision,
    writer,
    JSON.stringify(rows.map(([key, value]) => ({ key, value }))),
    JSON.stringify(labels),
    JSON.stringify(items.flatMap(({ body }) => (typeof body === 'string' ? [body] : []))),
    bodies.joined(),
    FORMAT,
  ])
  const [format, held] = answer!
  refuseNewerFormat(db, Number(format))
  return held === 't'
}

/** True if more may be left. */
export async function forgetDeletedRows(db: Database): Promise<boolean> {
  const [counted] = await db.write(`
    WITH forgotten AS (
      DELETE FROM ledger WHERE key IN (
        SELECT key FROM ledger WHERE value IS NULL AND revision <= (SELECT revision FROM head) - ${LOOK_BACK_MAX}
        LIMIT ${FORGOTTEN_ROWS_MAX} FOR UPDATE SKIP LOCKED
      ) RETURNING 1
    ) SELECT count(*) FROM forgotten`)
  return Number(counted![0]) === FORGOTTEN_ROWS_MAX
}
