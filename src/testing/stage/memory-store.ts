import { Connection } from '../../store/sqlite/connection.js'
import { prepareSchema } from '../../store/sqlite/migrate.js'
import { endTurn } from '../../store/sqlite/operations/ledger.js'
import { perform } from '../../store/sqlite/perform.js'
import { type Request, StageStore } from './stage-store.js'
import type { Timeline } from './timeline.js'

/** The SQLite backend's own operations, on a database in memory and in the caller's thread. */
export class MemoryStore extends StageStore {
  readonly db: Connection

  constructor(timeline: Timeline) {
    super(timeline)
    this.db = new Connection(':memory:', { busyMsMax: 0, isExiting: () => false }, () => timeline.now)
    // Every write copies the pages that it touches, and small ones cost less. The second pragma fixes their size.
    this.db.exec('PRAGMA page_size = 4096; PRAGMA auto_vacuum = INCREMENTAL')
    prepareSchema(this.db)
  }

  close(): void {
    this.db.close()
  }

  protected perform({ operation, args, overrules }: Request): unknown {
    if (overrules) endTurn(this.db)
    return perform(this.db, operation, args)
  }
}
