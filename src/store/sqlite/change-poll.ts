import type { Connection } from './connection.js'
import { revisionOf } from './operations/ledger.js'
import { tuning } from './tuning.js'

/** Notices other connections' commits: quickly after one was seen, and more slowly while there are none. */
export class ChangePoll {
  readonly #connection: Connection
  readonly #onChange: (revision: number) => void
  /** Kept while stopped, so that a change made just before `start` arrives here is not missed. */
  #revision = 0
  #delayMs: number = tuning.pollMsMin
  #dueAt = Number.POSITIVE_INFINITY
  #timer: NodeJS.Timeout | undefined

  constructor(connection: Connection, onChange: (revision: number) => void) {
    this.#connection = connection
    this.#onChange = onChange
    this.#hasChanged()
  }

  start(): void {
    this.#delayMs = tuning.pollMsMin
    this.#check()
  }

  stop(): void {
    clearTimeout(this.#timer)
    this.#dueAt = Number.POSITIVE_INFINITY
  }

  /** This connection's own commit is told at once, and is no reason to poll faster. */
  committed(revision: number): void {
    this.#revision = revision
    if (this.#dueAt < Number.POSITIVE_INFINITY) this.#onChange(revision)
  }

  /** For use between calls, because timers do not fire while calls keep arriving. */
  checkIfDue(): void {
    if (performance.now() >= this.#dueAt) this.#check()
  }

  #check(): void {
    const changed = this.#hasChanged()
    if (changed) this.#onChange(this.#revision)
    this.#delayMs = changed ? tuning.pollMsMin : Math.min(this.#delayMs * 2, tuning.pollMsMax)
    this.#dueAt = performance.now() + this.#delayMs
    clearTimeout(this.#timer)
    this.#timer = setTimeout(() => this.#check(), this.#delayMs)
  }

  #hasChanged(): boolean {
    const before = this.#revision
    try {
      this.#revision = revisionOf(this.#connection)
    } catch {
      // The next poll tries again, and a fault that lasts is reported by the next call.
    }
    return this.#revision !== before
  }
}
