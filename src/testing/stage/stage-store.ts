import type { Clock } from '../../model/clock.js'
import type { Backend, Commit } from '../../store/backend.js'
import { LedgerStore } from '../../store/ledger/ledger-store.js'
import { operationsThrough } from '../../store/sqlite/backend.js'
import type { Call, Operation, ResultOf } from '../../store/sqlite/protocol.js'
import { withOwnBytes } from '../../store/sqlite/transfer.js'
import type { Store } from '../../store/store.js'
import type { Timeline } from './timeline.js'
import { Channel, type VirtualProcess } from './virtual-process.js'

type Line = (work: () => void) => void

export interface Request {
  operation: Operation
  args: unknown[]
  /** Counts up from 0, for each backend that is made. */
  connection: number
  /** Any other writer's turn must be ended first. */
  overrules: boolean
}

/** A database as a stage's processes meet it: by messages, which take virtual time. */
export abstract class StageStore {
  private readonly watchers = new Set<(revision: number) => void>()
  private connections = 0

  constructor(protected readonly timeline: Timeline) {}

  abstract close(): void

  /** If it gives a promise, the timeline waits for that. */
  protected abstract perform(request: Request): unknown

  connect(process?: VirtualProcess): Store {
    const { timeline } = this
    const clock: Clock = {
      now: () => timeline.now,
      elapsed: () => timeline.now,
      after: (ms, callback) => (process ?? timeline).after(ms, callback),
    }
    const backend = this.backend(process)
    return new LedgerStore(process?.conditions.wrapBackend?.(backend, process) ?? backend, clock)
  }

  /** A process's calls and their answers each take a message's time. With no process they take none. */
  backend(process?: VirtualProcess): Backend {
    const [ask, answer] = [lineOf(process), lineOf(process)]
    const connection = this.connections++
    const call: Call = (operation, given) =>
      new Promise((resolve, reject) => {
        const args = withOwnBytes(given, []) as unknown[]
        // Time stands still while it waits, so another's turn would never end. Turns are only for fairness.
        const overrules = !process && (operation === 'commit' || (operation === 'look' && args[1] !== undefined))
        const succeed = (result: unknown): void => {
          answer(() => resolve(result as ResultOf<typeof operation>))
          if (operation === 'commit' && result) for (const notify of this.watchers) notify((args[0] as Commit).revision)
        }
        const fail = (error: unknown): void => answer(() => reject(error))
        ask(() => {
          try {
            const result = this.perform({ operation, args, connection, overrules })
            if (result instanceof Promise) this.timeline.waitFor(result.then(succeed, fail))
            else succeed(result)
          } catch (error) {
            fail(error)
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
    const notify = (revision: number): void => {
      const merged = due !== undefined
      due = revision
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
