import pg from 'pg'
import { Address } from '../database/address.js'
import { copyIn, copyOut, type FrameSink } from './copy.js'

const CONNECT_MS_MAX = 10_000
/** Only this notices a server that has vanished with a statement on its way. */
const STATEMENT_MS_MAX = 120_000
/** The server ends the transaction of a frozen process after this long, and so frees its locks. */
export const IDLE_MS_MAX = 10_000

/** By class or code: connection, rollback, resources, shutdown or cancel; a standby, an idle or lock timeout. */
const PASSING = /^(?:08|40|53|57|25006|25P03|25P04|55P03)/
const LOST = /connection (?:terminated|error)|timeout|not queryable|socket disconnected/i

export const quoted: (name: string) => string = pg.escapeIdentifier
export const literal: (text: string) => string = pg.escapeLiteral

export function addressOf(owner: string, url: unknown, option?: string): Address {
  return new Address(owner, url, 'PostgreSQL', ['postgres', 'postgresql'], option)
}

/** The SQLSTATE, if the error is the server's. */
export function stateOf(error: unknown): string | undefined {
  return error instanceof pg.DatabaseError ? error.code : undefined
}

export function passes(error: unknown): boolean {
  const state = stateOf(error)
  if (state !== undefined) return PASSING.test(state)
  return error instanceof AggregateError || 'syscall' in (error as Error) || LOST.test((error as Error).message)
}

/** Sets nothing for longer than a transaction, so that it can go through a pooler. */
export class Connection {
  /** Why the connection broke between two statements. */
  private broken: Error | undefined

  private constructor(private readonly client: pg.Client) {
    client.on('error', (error) => {
      this.broken ??= error
    })
  }

  /** A `statementMsMax` of 0 is no limit. */
  static async open({ url }: Address, statementMsMax: number = STATEMENT_MS_MAX): Promise<Connection> {
    const connection = new Connection(
      new pg.Client({
        connectionString: url,
        fallback_application_name: 'watershed',
        connectionTimeoutMillis: CONNECT_MS_MAX,
        query_timeout: statementMsMax,
        keepAlive: true,
        keepAliveInitialDelayMillis: CONNECT_MS_MAX,
        // A module may have changed the driver's parsers for its own use.
        types: { getTypeParser: () => (text: string) => text } as pg.CustomTypesConfig,
      }),
    )
    try {
      await connection.client.connect()
    } catch (error) {
      await connection.close()
      throw error
    }
    return connection
  }

  /** Connects for the length of `work`. */
  static async using(address: Address, work: (connection: Connection) => Promise<unknown>): Promise<void> {
    try {
      const connection = await Connection.open(address)
      await work(connection).finally(() => connection.close())
    } catch (error) {
      throw address.explain(error)
    }
  }

  /** Each value as text. */
  async rows<Row extends (string | null)[] = string[]>(text: string, values: readonly unknown[] = []): Promise<Row[]> {
    if (this.broken) throw this.broken
    const query = { text, values: [...values], rowMode: 'array' as const, queryMode: 'extended' }
    return (await this.client.query<Row>(query)).rows
  }

  /** The first value of the first row. */
  async value(text: string, values?: readonly unknown[]): Promise<string | undefined> {
    return (await this.rows(text, values))[0]?.[0] ?? undefined
  }

  async run(statements: string): Promise<void> {
    if (this.broken) throw this.broken
    await this.client.query(statements)
  }

  /** One of the statements is a `COPY … TO STDOUT`. */
  async copyOut(statements: string, sink: FrameSink): Promise<void> {
    if (this.broken) throw this.broken
    await copyOut(this.client, statements, sink)
  }

  async copyIn(statement: string, blocks: Iterable<Buffer>): Promise<void> {
    if (this.broken) throw this.broken
    await copyIn(this.client, statement, blocks)
  }

  /** Each statement in it sees what was committed before that statement, whatever the server's default is. */
  begin(access: 'READ ONLY' | 'READ WRITE', setup: string): Promise<void> {
    return this.run(`BEGIN ISOLATION LEVEL READ COMMITTED ${access};
      SET LOCAL idle_in_transaction_session_timeout = ${IDLE_MS_MAX}; ${setup}`)
  }

  /** Rolls back what is open. It does not wait for the goodbye of a server that may be gone. */
  async close(): Promise<void> {
    const ended = this.client.end().catch(() => {})
    const timer = setTimeout(() => this.client.connection.stream.destroy(), 500)
    await ended
    clearTimeout(timer)
  }
}
