import { Connection } from '../../store/sqlite/connection.js'
import { prepareSchema } from '../../store/sqlite/migrate.js'
import { perform } from '../../store/sqlite/perform.js'
import type { Operation } from '../../store/sqlite/protocol.js'
import { withOwnBytes } from '../../store/sqlite/transfer.js'
import type { Store } from '../../store/store.js'
import type { Timeline } from './timeline.js'
import { Channel, type VirtualProcess } from './virtual-process.js'

type Listener = Parameters<Store['watch']>[0]

interface Watcher {
  owner: Store
  notify: Listener
}

/** The SQLite store's own operations, on a database in memory and in the caller's thread. */
export class MemoryStore {
  readonly db: Connection
  private readonly watchers = new Set<Watcher>()
  private changes = 0

  constructor(timeline: Timeline) {
    this.db = new Connection(':memory:', { busyMsMax: 0, isExiting: () => false }, () => timeline.now)
    // Every write copies the pages that it touches, and small ones cost less. The second pragma fixes their size.
    this.db.exec('PRAGMA page_size = 4096; PRAGMA auto_vacuum = INCREMENTAL')
    prepareSchema(this.db)
  }

  /** A process's calls and their answers each take a message's time. With no process they take none. */
  connect(process?: VirtualProcess): Store {
    const line = (): ((work: () => void) => void) => {
      if (process === undefined) return (work) => work()
      const channel = new Channel<() => void>(process, (work) => work())
      return (work) => channel.send(work)
    }
    const [request, answer] = [line(), line()]
    const call = (operation: Operation, args: unknown[]): Promise<unknown> =>
      new Promise((resolve, reject) => {
        const own = withOwnBytes(args, []) as unknown[]
        request(() => {
          try {
            const result = perform(this.db, operation, own)
            answer(() => resolve(result))
            this.notifyOfChanges(store)
          } catch (error) {
            answer(() => reject(error))
          }
        })
      })
    const rest: Pick<Store, 'watch' | 'close'> = {
      watch: (listener) => {
        const due = new Set<boolean>()
        const notify: Listener = ({ outside }) => {
          if (due.has(outside)) return
          due.add(outside)
          answer(() => due.delete(outside) && this.watchers.has(watcher) && listener({ outside }))
        }
        const watcher: Watcher = { owner: store, notify }
        this.watchers.add(watcher)
        return () => void this.watchers.delete(watcher)
      },
      close: async () => {},
    }
    // Every other name is an operation, but for the one by which `await` tells a promise.
    const store = new Proxy(rest, {
      get: (_, name) =>
        name in rest || name === 'then'
          ? rest[name as keyof typeof rest]
          : (...args: unknown[]) => call(name as Operation, args),
    }) as Store
    return store
  }

  private notifyOfChanges(changer: Store): void {
    const { changes } = this.db.get<{ changes: number }>('SELECT total_changes() AS changes')!
    if (changes === this.changes) return
    this.changes = changes
    for (const { owner, notify } of this.watchers) notify({ outside: owner !== changer })
  }
}
