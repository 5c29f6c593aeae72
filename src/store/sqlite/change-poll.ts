import type { Connection } from './connection.js'
import { tuning } from './tuning.js'

/** Notices other connections' commits: quickly after one was seen, and more slowly while there are none. */
export class ChangePoll {
  readonly #connection: Connection
  readonly #onChange: () => void
  /** Kept while stopped, so that a change made just before `start` arrives here is not missed. */
  #version: number
  #delayMs: number = tuning.pollMsMin
  #dueAt = Number.POSITIVE_INFINITY
  #timer: NodeJS.Timeout | undefined

  constructor(connection: Connection, onChange: () => void) {
    this.#connection = connection
    this.#onChange = onChange
    this.#version = connection.retryWhileBusy(() => connection.pragma('data_version'))
  }

  start(): void {
    this.#delayMs = tuning.pollMsMin
    this.#check()
  }

  stop(): void {
    clearTimeout(this.#timer)
    this.#dueAt = Number.POSITIVE_INFINITY
  }

  /** For use between calls, because timers do not fire while calls keep arriving. */
  checkIfDue(): void {
    if (performance.now() >= this.#dueAt) this.#check()
  }

  #check(): void {
    const changed = this.#hasChanged()
    if (changed) this.#onChange()
    this.#delayMs = changed ? tuning.pollMsMin : Math.min(this.#delayMs * 2, tuning.pollMsMax)
    this.#dueAt = performance.now() + this.#delayMs
    clearTimeout(this.#timer)
    this.#timer = setTimeout(() => this.#check(), this.#delayMs)
  }

  #hasChanged(): boolean {
    const before = this.#version
    try {
      this.#version = this.#connection.pragma('data_version')
    } catch {
      // The next poll tries again, and a fault that lasts is reported by the next call.
    }
    return this.#version !== before
  }
}
