import type { Refusals } from '../database/ahead.js'
import { latestOf } from '../database/latest.js'
import { type Connection, quoted, stateOf } from './connection.js'
import type { Layout, Row } from './encode.js'

const STATEMENT_LENGTH_MAX = 8 << 20
/** A part that holds a refused row is written row by row. */
const PART_ROWS = 256
/** Rows that change their shape more often than this are written faster row by row. */
const RUN_ROWS_MIN = 8

/** The classes of error that a row brings on itself: the same here and in `ROW_BY_ROW`. */
const REFUSED = /^(?:21|22|23|44|54|P0)/

// It runs in the server, so a refusal costs no round trip. A DO block has no parameters: settings stand in for them.
const ROW_BY_ROW = `DO $$
  DECLARE
    inserts text[] := current_setting('watershed.inserts');
    updates text[] := current_setting('watershed.updates');
    item record; content json; changed int; detail text; refused json[] := '{}';
  BEGIN
    FOR item IN SELECT split_part(line, ' ', 1)::int AS shape, split_part(line, ' ', 2) AS bytes, place
      FROM unnest(string_to_array(current_setting('watershed.rows'), ',')) WITH ORDINALITY AS lines (line, place)
    LOOP
      BEGIN
        content := convert_from(decode(item.bytes, 'base64'), 'UTF8');
        changed := 0;
        IF updates[item.shape] IS NOT NULL THEN
          EXECUTE updates[item.shape] USING content;
          GET DIAGNOSTICS changed = ROW_COUNT;
        END IF;
        IF changed = 0 THEN EXECUTE inserts[item.shape] USING content; END IF;
      EXCEPTION WHEN cardinality_violation OR data_exception OR integrity_constraint_violation
        OR with_check_option_violation OR program_limit_exceeded OR plpgsql_error THEN
        GET STACKED DIAGNOSTICS detail = PG_EXCEPTION_DETAIL;
        refused := refused || json_build_array(item.place - 1, left(SQLERRM, 400), left(detail, 400), SQLSTATE);
      END;
    END LOOP;
    PERFORM set_config('watershed.refused', to_json(refused)::text, true);
  END $$`

interface Run {
  fields: readonly string[]
  rows: string[]
  length: number
}

/** Writes rows in their order, within the open transaction. Each is sent at most three times, however many fail. */
export class Insertion {
  constructor(
    private readonly db: Connection,
    private readonly layout: Layout,
    private readonly refusals: Refusals,
  ) {}

  async write(rows: Row[]): Promise<void> {
    if (await this.atOnce(rows)) return
    for (const part of partsOf(rows)) {
      if (part.length === rows.length || !(await this.atOnce(part))) await this.rowByRow(part)
    }
  }

  /** False if nothing was written. */
  private async atOnce(rows: Row[]): Promise<boolean> {
    const runs = this.runsOf(latestOf(rows))
    if (runs.length > 1 + rows.length / RUN_ROWS_MIN) return false
    await this.db.run('SAVEPOINT part')
    try {
      for (const run of runs) await this.db.rows(this.insertOf(run.fields), [`[${run.rows}]`])
    } catch (error) {
      if (!REFUSED.test(stateOf(error) ?? '')) throw error
      await this.db.run('ROLLBACK TO part; RELEASE part')
      return false
    }
    await this.db.run('RELEASE part')
    return true
  }

  private async rowByRow(rows: Row[]): Promise<void> {
    const shapes: (readonly string[])[] = []
    const lines = rows.map(({ fields, json }) => {
      const shape = shapes.findIndex((known) => same(known, fields)) + 1 || shapes.push(fields)
      return `${shape} ${Buffer.from(`[${json}]`).toString('base64')}`
    })
    await this.db.rows(
      `SELECT set_config('watershed.inserts', $1, true) = '', set_config('watershed.updates', $2, true) = '',
         set_config('watershed.rows', $3, true) = ''`,
      [shapes.map((shape) => this.insertOf(shape)), shapes.map((shape) => this.updateOf(shape)), lines.join()],
    )
    await this.db.run(ROW_BY_ROW)
    const refused = await this.db.value(`SELECT current_setting('watershed.refused')`)
    for (const [place, message, detail, state] of JSON.parse(refused!) as [number, string, string, string][]) {
      const reason = `The table ${this.layout.table.sql} refused the record (${state}): ${message}. ${detail}`
      this.refusals.set(rows[place]!.index, reason.trimEnd())
    }
  }

  /** Neighbours that one statement can write. */
  private runsOf(rows: Row[]): Run[] {
    const { columns, key } = this.layout
    // To an insert, a column with no default is null whether or not it is named, so sparse records share a statement.
    const optional = new Set<string>()
    if (key.length === 0) {
      for (const row of rows) for (const field of row.fields) if (!columns.get(field)!.hasDefault) optional.add(field)
    }
    const runs: Run[] = []
    let previous: Row | undefined
    let fields: string[] = []
    for (const row of rows) {
      if (!previous || !same(previous.fields, row.fields)) fields = [...new Set([...optional, ...row.fields])].sort()
      previous = row
      let run = runs.at(-1)
      if (!run || !same(run.fields, fields) || run.length > STATEMENT_LENGTH_MAX) {
        run = { fields, rows: [], length: 0 }
        runs.push(run)
      }
      run.rows.push(row.json)
      run.length += row.json.length
    }
    return runs
  }

  private insertOf(fields: readonly string[]): string {
    const { table, key } = this.layout
    if (fields.length === 0) return `INSERT INTO ${table.sql} SELECT FROM json_array_elements($1)`
    const insert = `INSERT INTO ${table.sql} AS stored (${fields.map(quoted)}) SELECT * FROM ${this.givenOf(fields)}`
    if (key.length === 0) return insert
    const changes = this.changesOf(fields, 'excluded')
    return `${insert} ON CONFLICT (${key.map(quoted)}) DO ${changes ? `UPDATE SET ${changes}` : 'NOTHING'}`
  }

  /** An upsert that lacks a required column is refused even if its row is there, so an update is tried first. */
  private updateOf(fields: readonly string[]): string | null {
    const { table, key, columns } = this.layout
    if (key.length === 0) return null
    if (![...columns.values()].some(({ name, notNull }) => notNull && !fields.includes(name))) return null
    const match = key.map((name) => `stored.${quoted(name)} = given.${quoted(name)}`).join(' AND ')
    const changes = this.changesOf(fields, 'given')
    if (!changes) return `SELECT FROM ${table.sql} AS stored, ${this.givenOf(fields)} WHERE ${match}`
    return `UPDATE ${table.sql} AS stored SET ${changes} FROM ${this.givenOf(fields)} WHERE ${match}`
  }

  private changesOf(fields: readonly string[], from: string): string {
    const others = fields.filter((field) => !this.layout.key.includes(field))
    return others.map((field) => `${quoted(field)} = ${from}.${quoted(field)}`).join()
  }

  private givenOf(fields: readonly string[]): string {
    const columns = fields.map((field) => `${quoted(field)} ${this.layout.columns.get(field)!.type}`)
    return `json_to_recordset($1) AS given (${columns})`
  }
}

function same(a: readonly string[], b: readonly string[]): boolean {
  return a === b || (a.length === b.length && a.every((field, index) => field === b[index]))
}

function* partsOf(rows: Row[]): Generator<Row[]> {
  for (let end = 0; end < rows.length; ) {
    const start = end
    for (let length = 0; end < rows.length && end - start < PART_ROWS && length < STATEMENT_LENGTH_MAX; end++) {
      length += rows[end]!.json.length
    }
    yield rows.slice(start, end)
  }
}
