import { type Commit, LOOK_BACK_MAX, type Look, type Row, type Turn } from '../../backend.js'
import type { Connection } from '../connection.js'
import { putItems } from './items.js'

interface Head {
  revision: number
  turnWriter: string | null
  turnUntil: number
}

export function revisionOf(db: Connection): number {
  return headOf(db).revision
}

export function look(db: Connection, since: number, turn?: Turn): Look {
  const head = headOf(db)
  const { revision } = head
  const hasTurn = turn !== undefined && mayWrite(db, head, turn.writer)
  if (hasTurn) {
    const writer = turn.ms > 0 ? turn.writer : null
    db.run('UPDATE head SET turn_writer = ?, turn_until = ?', writer, Math.ceil(db.now() + turn.ms))
  }
  const whole = since === 0 || since > revision || since < revision - LOOK_BACK_MAX
  const rows = whole
    ? rowsWhere(db, 'value IS NOT NULL')
    : since === revision
      ? []
      : rowsWhere(db, 'revision > ?', since)
  return { now: db.now(), revision, whole, rows, hasTurn }
}

export function commit(db: Connection, { revision, writer, rows, items }: Commit): boolean {
  const head = headOf(db)
  if (revision !== head.revision + 1 || !mayWrite(db, head, writer)) return false
  db.run('UPDATE head SET revision = ?, turn_writer = NULL', revision)
  for (const [key, value] of rows) {
    db.run(
      `INSERT INTO ledger (key, revision, value) VALUES (?, ?, ?)
       ON CONFLICT DO UPDATE SET revision = excluded.revision, value = excluded.value`,
      key,
      revision,
      value,
    )
  }
  putItems(db, items)
  return true
}

/** Whoever has it. */
export function endTurn(db: Connection): void {
  db.run('UPDATE head SET turn_writer = NULL WHERE turn_writer IS NOT NULL')
}

function headOf(db: Connection): Head {
  return db.get<Head>('SELECT revision, turn_writer AS turnWriter, turn_until AS turnUntil FROM head')!
}

function mayWrite(db: Connection, { turnWriter, turnUntil }: Head, writer: string): boolean {
  return turnWriter === null || turnWriter === writer || turnUntil <= db.now()
}

function rowsWhere(db: Connection, condition: string, ...values: number[]): Row[] {
  const sql = `SELECT key, value FROM ledger WHERE ${condition}`
  return db.all<{ key: string; value: string | null }>(sql, ...values).map(({ key, value }) => [key, value])
}
