import { createHash } from 'node:crypto'
import pg from 'pg'
import type { Address } from './address.js'
import type { Request, TextRow } from './connection.js'
import { Pool } from './pool.js'
import { SYNCHRONOUSLY, searchPath, transaction } from './sql.js'

/** A store's schema, through a pool of connections. */
export class Database {
  readonly name: string
  readonly schema: string
  /** Where commits are announced. All schemas of a database share the names of channels. */
  readonly channel: string
  private readonly pool: Pool

  constructor(address: Address, connectionsMax: number) {
    this.name = address.name
    this.schema = address.schema
    this.channel = `watershed_${createHash('sha256').update(address.schema).digest('hex').slice(0, 32)}`
    this.pool = new Pool(address, connectionsMax)
  }

  read(statements: string, onCopy?: Request['onCopy']): Promise<TextRow[]> {
    return this.pool.send({ text: transaction(this.schema, statements), onCopy })
  }

  /** Durable. Its rows must be few, because they are sent while it holds its locks. */
  write(statements: string): Promise<TextRow[]> {
    return this.read(`SELECT ${SYNCHRONOUSLY}; ${statements}`)
  }

  /** The write is not durable, and its locks are gone before the read begins. */
  writeThenRead(write: string, read: string): Promise<TextRow[]> {
    const first = transaction(this.schema, `SET LOCAL synchronous_commit = off; ${write}`)
    return this.pool.send({ text: first + transaction(this.schema, read) })
  }

  /** Bytes travel as they are only in bound parameters, so writes that carry them go to a procedure that commits. */
  call(procedure: string, values: NonNullable<Request['values']>): Promise<TextRow[]> {
    const all = [searchPath(this.schema), ...values]
    const places = all.map((_, index) => `$${index + 1}`).join(', ')
    return this.pool.send({ text: `CALL ${pg.escapeIdentifier(this.schema)}.${procedure}(${places})`, values: all })
  }

  close(): void {
    this.pool.close()
  }
}
