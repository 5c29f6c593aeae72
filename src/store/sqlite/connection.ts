import { statSync } from 'node:fs'
import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from '@photostructure/sqlite'
import { isBusy, mayLackRoom } from './failures.js'
import { tuning } from './tuning.js'
import { sleep, Turns } from './turns.js'

type Value = string | number | Uint8Array | null

interface Patience {
  busyMsMax: number
  isExiting(): boolean
}

/** Statements and transactions on one database. No statement stays open, so no reader outlives its call. */
export class Connection {
  readonly file: string
  readonly #database: DatabaseSyncInstance
  readonly #patience: Patience
  readonly #statements = new Map<string, StatementSyncInstance>()
  readonly #turns = new Turns()
  #walBytesMax: number = tuning.walBytesMax

  constructor(
    file: string,
    patience: Patience,
    /** The store's clock. */
    readonly now: () => number = Date.now,
  ) {
    this.file = file
    this.#patience = patience
    // SQLite's own waiting backs off to 100 ms, and would miss the gaps that a busy writer leaves.
    this.#database = new DatabaseSync(file, { timeout: 0 })
  }

  exec(sql: string): void {
    this.#database.exec(sql)
  }

  run(sql: string, ...values: Value[]): { changes: number; lastInsertRowid: number } {
    return this.#prepared(sql).run(...values) as { changes: number; lastInsertRowid: number }
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.#prepared(sql).all(...values) as Row[]
  }

  get<Row>(sql: string, ...values: Value[]): Row | undefined {
    return this.all<Row>(sql, ...values)[0]
  }

  pragma(name: 'application_id' | 'user_version' | 'page_count' | 'freelist_count'): number {
    return this.get<Record<string, number>>(`PRAGMA ${name}`)![name]!
  }

  reading<Result>(work: () => Result): Result {
    // A read that has met a damaged page cannot commit, though what it read before is good.
    return this.retryWhileBusy(() => this.#transaction('BEGIN', work, 'ROLLBACK'))
  }

  writing<Result>(work: () => Result): Result {
    // It has no log, and nobody to take turns with.
    if (this.file === ':memory:') return this.#transaction('BEGIN IMMEDIATE', work)
    this.#boundWal()
    this.#turns.beforeWrite()
    try {
      return this.retryWhileBusy(() => this.#transaction('BEGIN IMMEDIATE', work))
    } catch (error) {
      // The log may be what has taken the room, and only a commit that succeeds would fold it in.
      if (mayLackRoom(error)) this.emptyWal()
      throw error
    } finally {
      this.#turns.afterWrite()
    }
  }

  /** Folds the log into the database and cuts both files to size, unless a reader or the disk is in the way. */
  emptyWal(): void {
    try {
      this.get('PRAGMA wal_checkpoint(TRUNCATE)')
    } catch (error) {
      if (!mayLackRoom(error) && !isBusy(error)) throw error
    }
  }

  retryWhileBusy<Result>(attempt: () => Result): Result {
    const deadline = performance.now() + this.#patience.busyMsMax
    for (;;) {
      try {
        return attempt()
      } catch (error) {
        if (!isBusy(error) || performance.now() >= deadline || this.#patience.isExiting()) throw error
        sleep(tuning.busyRetryMs)
      }
    }
  }

  close(): void {
    this.#database.close()
  }

  #transaction<Result>(begin: string, work: () => Result, end = 'COMMIT'): Result {
    this.run(begin)
    try {
      const result = work()
      this.run(end)
      return result
    } catch (error) {
      // After some failures, a full disk among them, SQLite has rolled back already.
      if (this.#database.isTransaction) this.exec('ROLLBACK')
      throw error
    }
  }

  /** The log starts over only at a moment with no reader, and short reads that overlap may never leave one. */
  #boundWal(): void {
    const walBytes = statSync(`${this.file}-wal`, { throwIfNoEntry: false })?.size ?? 0
    if (walBytes < tuning.walBytesMax) this.#walBytesMax = tuning.walBytesMax
    if (walBytes < this.#walBytesMax) return
    // If another program holds its read open, writes are not held up again until the log has grown as much more.
    this.#walBytesMax = walBytes + tuning.walBytesMax
    const deadline = performance.now() + tuning.walWaitMsMax
    while (this.get<{ busy: number }>('PRAGMA wal_checkpoint(TRUNCATE)')!.busy && performance.now() < deadline) {
      sleep(tuning.busyRetryMs)
    }
  }

  #prepared(sql: string): StatementSyncInstance {
    let statement = this.#statements.get(sql)
    if (statement === undefined) {
      statement = this.#database.prepare(sql)
      this.#statements.set(sql, statement)
    }
    return statement
  }
}
