import { type FSWatcher, watch } from 'node:fs'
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
  /** Tells of the next write to the log, while nobody commits. A write comes before its commit, so polling goes on. */
  #alarm: FSWatcher | undefined
  #hasCommitted = false

  constructor(connection: Connection, onChange: (revision: number) => void) {
    this.#connection = connection
    this.#onChange = onChange
    this.#hasChanged()
  }

  start(): void {
    this.#dropAlarm()
    this.#delayMs = tuning.pollMsMin
    this.#check()
  }

  stop(): void {
    this.#dropAlarm()
    clearTimeout(this.#timer)
    this.#dueAt = Number.POSITIVE_INFINITY
  }

  /** This connection's own commit is no news to its caller, and no reason to poll faster. */
  committed(revision: number): void {
    this.#revision = revision
    this.#hasCommitted = true
  }

  /** For use between calls, because timers do not fire while calls keep arriving. */
  checkIfDue(): void {
    if (performance.now() >= this.#dueAt) this.#check()
  }

  #check(): void {
    const changed = this.#hasChanged()
    if (changed) this.#onChange(this.#revision)
    if (changed || this.#hasCommitted) this.#dropAlarm()
    else if (2 * this.#delayMs >= tuning.pollMsMax) this.#alarm ??= this.#newAlarm()
    this.#hasCommitted = false
    const delayMsMax = this.#alarm ? tuning.alarmedPollMsMax : tuning.pollMsMax
    this.#delayMs = changed ? tuning.pollMsMin : Math.min(this.#delayMs * 2, delayMsMax)
    this.#dueAt = performance.now() + this.#delayMs
    clearTimeout(this.#timer)
    this.#timer = setTimeout(() => this.#check(), this.#delayMs)
  }

  /** Other systems may tell of a write only when its file is closed, and Linux may have no watches left. */
  #newAlarm(): FSWatcher | undefined {
    if (process.platform !== 'linux') return undefined
    try {
      return watch(`${this.#connection.file}-wal`, () => this.start()).on('error', () => this.start())
    } catch {
      return undefined
    }
  }

  #dropAlarm(): void {
    this.#alarm?.close()
    this.#alarm = undefined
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
