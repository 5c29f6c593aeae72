import { randomUUID } from 'node:crypto'
import { UsageError } from '../../model/errors.js'
import { type Entry, LEDGER, type Ledger, type Namesake, type Swap } from '../database/ledger.js'
import { type Connection, literal, quoted } from './connection.js'
import type { Table } from './table.js'

const DURABLE = `SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'`
const applicationOf = (holder: string): string => `watershed ${holder}`

export class PostgresLedger implements Ledger {
  readonly title: string
  private holder = ''

  constructor(
    private readonly db: Connection,
    private readonly table: Table,
  ) {
    this.title = `${quoted(table.schema)}.${LEDGER}`
  }

  /** Whether it is there. Throws if it is not, and cannot be made. */
  async exists(owner: string): Promise<boolean> {
    const [found, allowed] = (
      await this.db.rows(`SELECT to_regclass($1), has_schema_privilege($2, 'CREATE')`, [this.title, this.table.schema])
    )[0]!
    if (found || allowed === 't') return Boolean(found)
    throw new UsageError(
      `${owner} keeps its position in ${this.title}, which its role may not create. ` +
        `Have this run, and grant the role SELECT, INSERT and UPDATE on it: ${this.definition}`,
    )
  }

  async make(): Promise<void> {
    // IF NOT EXISTS alone fails when two do it at once.
    await this.alone(() => this.db.run(`SELECT pg_advisory_xact_lock(hashtext('${LEDGER}')); ${this.definition}`))
  }

  /** Starts a durable transaction that `evict` can find by the newest holder. */
  begin(): Promise<void> {
    const setup = `SET LOCAL application_name = ${literal(applicationOf(this.holder))}; SET CONSTRAINTS ALL IMMEDIATE`
    return this.db.begin('READ WRITE', `${setup}; ${DURABLE}`)
  }

  newHolder(): string {
    this.holder = randomUUID()
    return this.holder
  }

  async read(id: string): Promise<Entry | undefined> {
    const json = await this.db.value(`SELECT to_json(entry) FROM ${this.title} entry WHERE id = $1`, [id])
    return json === undefined ? undefined : JSON.parse(json)
  }

  async namesakes(sink: string): Promise<Namesake[]> {
    const rows = await this.db.rows(
      `SELECT to_jsonb(entry) - 'last' FROM ${this.title} entry WHERE sink = $1 AND target = $2`,
      [sink, this.table.sql],
    )
    return rows.map(([json]) => JSON.parse(json!))
  }

  async create({ id, sink, generation, holder, writes, last }: Entry): Promise<void> {
    await this.alone(() =>
      this.db.rows(
        `INSERT INTO ${this.title} (id, sink, target, generation, holder, writes, last)
         VALUES ($1, $2, $3, $4, $5, $6, $7) ON CONFLICT DO NOTHING`,
        [id, sink, this.table.sql, generation, holder, writes, last],
      ),
    )
  }

  // The idle timeout would do, but for a process that froze halfway through sending a statement.
  async evict(holders: string[]): Promise<void> {
    await this.db.rows(
      'SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = ANY ($1) AND usename = current_user',
      [holders.map(applicationOf)],
    )
  }

  async revoke(sink: string, holder: string): Promise<void> {
    const update = `UPDATE ${this.title} SET holder = $1 WHERE sink = $2 AND target = $3`
    await this.alone(() => this.db.rows(update, [holder, sink, this.table.sql]))
  }

  swap(swap: Swap): Promise<boolean> {
    return this.alone(() => this.swapWithin(swap))
  }

  /** As part of the open transaction. */
  async swapWithin({ from, to }: Swap): Promise<boolean> {
    // In ASCII, which every server encoding can hold.
    const last = to.last.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
    const changed = await this.db.rows(
      `UPDATE ${this.title} SET holder = $4, writes = $5, last = $6, target = $7
       WHERE id = $1 AND holder = $2 AND writes = $3 RETURNING 1`,
      [from.id, from.holder, from.writes, to.holder, to.writes, last, this.table.sql],
    )
    return changed.length > 0
  }

  private get definition(): string {
    return (
      `CREATE TABLE IF NOT EXISTS ${this.title} (id text PRIMARY KEY, sink text NOT NULL, target text NOT NULL, ` +
      'generation bigint NOT NULL, holder text NOT NULL, writes bigint NOT NULL, last text NOT NULL)'
    )
  }

  private async alone<Result>(work: () => Promise<Result>): Promise<Result> {
    await this.db.begin('READ WRITE', DURABLE)
    const result = await work()
    await this.db.run('COMMIT')
    return result
  }
}
