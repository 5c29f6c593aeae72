import type { Clock } from '../../model/clock.js'
import type { Backend } from '../../store/backend.js'
import { LedgerStore } from '../../store/ledger/ledger-store.js'
import { operationsThrough } from '../../store/sqlite/backend.js'
import { Connection } from '../../store/sqlite/connection.js'
import { prepareSchema } from '../../store/sqlite/migrate.js'
import { endTurn, revisionOf } from '../../store/sqlite/operations/ledger.js'
import { perform } from '../../store/sqlite/perform.js'
import type { Call, ResultOf } from '../../store/sqlite/protocol.js'
import { withOwnBytes } from '../../store/sqlite/transfer.js'
import type { Store } from '../../store/store.js'
import type { Timeline } from './timeline.js'
import { Channel, type VirtualProcess } from './virtual-process.js'

type Line = (work: () => void) => void

/** The SQLite backend's own operations, on a database in memory and in the caller's thread. */
export class MemoryStore {
  readonly db: Connection
  private readonly watchers = new Set<() => void>()

  constructor(private readonly timeline: Timeline) {
    this.db = new Connection(':memory:', { busyMsMax: 0, isExiting: () => false }, () => timeline.now)
    // Every write copies the pages that it touches, and small ones cost less. The second pragma fixes their size.
    this.db.exec('PRAGMA page_size = 4096; PRAGMA auto_vacuum = INCREMENTAL')
    prepareSchema(this.db)
  }

  connect(process?: VirtualProcess): Store {
    const { timeline } = this
    const clock: Clock = {
      now: () => timeline.now,
      elapsed: () => timeline.now,
      after: (ms, callback) => (process ?? timeline).after(ms, callback),
    }
    return new LedgerStore(this.backend(process), clock)
  }

  /** A process's calls and their answers each take a message's time. With no process they take none. */
  backend(process?: VirtualProcess): Backend {
    const [request, answer] = [lineOf(process), lineOf(process)]
    const call: Call = (operation, args) =>
      new Promise((resolve, reject) => {
        const own = withOwnBytes(args, []) as unknown[]
        request(() => {
          try {
            // Time stands still while it waits, so another's turn would never end. Turns are only for fairness.
            if (!process && (operation === 'commit' || (operation === 'look' && own[1]))) endTurn(this.db)
            const result = perform(this.db, operation, own) as ResultOf<typeof operation>
            answer(() => resolve(result))
            if (operation === 'commit' && result) for (const notify of this.watchers) notify()
          } catch (error) {
            answer(() => reject(error))
          }
        })
      })
    return { ...operationsThrough(call), watch: (listener) => this.watch(answer, listener), close: async () => {} }
  }

  private watch(line: Line, listener: (revision: number) => void): () => void {
    let due: number | undefined
    const deliver = (): void => {
      const revision = due!
      due = undefined
      if (this.watchers.has(notify)) listener(revision)
    }
    const notify = (): void => {
      const merged = due !== undefined
      due = revisionOf(this.db)
      if (!merged) line(deliver)
    }
    this.watchers.add(notify)
    return () => void this.watchers.delete(notify)
  }
}

function lineOf(process: VirtualProcess | undefined): Line {
  if (process === undefined) return (work) => work()
  const channel = new Channel<() => void>(process, (work) => work())
  return (work) => channel.send(work)
}
