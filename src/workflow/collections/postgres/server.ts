import type { Address } from '../../../connectors/database/address.js'
import { Patience } from '../../../connectors/database/patience.js'
import { addressOf, Connection, IDLE_MS_MAX, passes } from '../../../connectors/postgres/connection.js'
import { TEXT_FORMS } from '../../../connectors/postgres/decode.js'
import type { PostgresCollection } from '../../../define/collection.js'
import type { Surroundings } from '../contract.js'

/** Plans are steered by turning methods off, which makes them look dear enough to compile. */
export const SETTINGS = `${TEXT_FORMS}; SET LOCAL jit = off`

/** The server of one collection. Each job has a connection of its own, so that jobs can run side by side. */
export class Server {
  private readonly address: Address
  private readonly closing = new AbortController()
  readonly surroundings: Surroundings

  constructor(collection: PostgresCollection, surroundings: Surroundings) {
    this.address = addressOf(surroundings.owner, collection.postgres, 'postgres')
    this.surroundings = { ...surroundings, signal: AbortSignal.any([surroundings.signal, this.closing.signal]) }
  }

  line(): Line {
    return new Line(this.address, this.surroundings)
  }

  async run<Result>(work: (db: Connection) => Promise<Result>): Promise<Result> {
    const line = this.line()
    try {
      return await line.run(work)
    } finally {
      await line.close()
    }
  }

  /** All of `work` sees the database at one moment. */
  look<Result>(work: (db: Connection) => Promise<Result>): Promise<Result> {
    return this.run(async (db) => {
      await db.run(`BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; ${SETTINGS};
        SET LOCAL idle_in_transaction_session_timeout = ${IDLE_MS_MAX}`)
      const result = await work(db)
      await db.run('COMMIT')
      return result
    })
  }

  close(): void {
    this.closing.abort()
  }
}

/** A connection that is made again when it is lost. */
export class Line {
  private db: Connection | undefined
  private readonly closing = new AbortController()
  private readonly stop = (): void => void this.close()

  constructor(
    private readonly address: Address,
    private readonly surroundings: Surroundings,
  ) {
    surroundings.signal.throwIfAborted()
    surroundings.signal.addEventListener('abort', this.stop)
  }

  /** Starts `work` anew after each fault that passes. */
  async run<Result>(work: (db: Connection) => Promise<Result>): Promise<Result> {
    const { signal } = this.closing
    const patience = new Patience(this.address, passes, { signal, log: this.surroundings.log })
    for (;;) {
      try {
        // No time limit suits a statement on a table of any size. Keep-alive probes notice a server that is gone.
        this.db ??= await Connection.open(this.address, 0)
        signal.throwIfAborted()
        return await work(this.db)
      } catch (error) {
        await this.hangUp()
        await patience.after(error)
      }
    }
  }

  async close(): Promise<void> {
    this.surroundings.signal.removeEventListener('abort', this.stop)
    this.closing.abort()
    await this.hangUp()
  }

  private async hangUp(): Promise<void> {
    const { db } = this
    this.db = undefined
    await db?.close()
  }
}
