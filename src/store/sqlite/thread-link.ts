import { dirname } from 'node:path'
import { Worker } from 'node:worker_threads'
import { errorFrom, reportOf, WatershedError } from '../../model/errors.js'
import { closeAtExit } from './exit.js'
import {
  type ArgumentsOf,
  CLOSED,
  EXITING,
  type Operation,
  type Reply,
  type Request,
  type ResultOf,
  type ThreadData,
} from './protocol.js'
import { withOwnBytes } from './transfer.js'
import { tuning } from './tuning.js'

interface Waiter {
  resolve(value: unknown): void
  reject(error: Error): void
}

/** The caller's end of the thread that runs SQLite. That thread is never terminated: the process would abort. */
export class ThreadLink {
  /** Opens a database in a thread of its own for one piece of work. */
  static async during<Result>(file: string, work: (link: ThreadLink) => Promise<Result>): Promise<Result> {
    const link = new ThreadLink(file, tuning.busyMsMax, () => {})
    try {
      await link.opened
      return await work(link)
    } finally {
      await link.close()
    }
  }

  readonly opened: Promise<unknown>
  readonly #folder: string
  readonly #worker: Worker
  readonly #flags = new Int32Array(new SharedArrayBuffer(8))
  readonly #waiters: Waiter[] = []
  readonly #exited: Promise<void>
  #watching = false
  /** Why no more calls are taken. */
  #refusal: string | undefined

  constructor(file: string, busyMsMax: number, onChange: (revision: number) => void) {
    this.#folder = dirname(file)
    const workerData: ThreadData = { file, busyMsMax, flags: this.#flags }
    this.#worker = new Worker(new URL('./thread.js', import.meta.url), { workerData, execArgv: [] })
    this.opened = this.#nextAnswer()
    const cancelCloseAtExit = closeAtExit(() => this.#closeNow())

    this.#worker.on('message', (reply: Reply) => {
      if (reply.kind === 'changed') return onChange(reply.revision)
      const waiter = this.#waiters.shift()
      if (reply.kind === 'result') waiter?.resolve(reply.value)
      else waiter?.reject(errorFrom(reply.error))
      this.#holdProcessIfNeeded()
    })
    this.#worker.on('error', (error) => {
      this.#refusal = `The thread of the store "${this.#folder}" failed (${reportOf(error).message}). Open the store again.`
    })
    this.#exited = new Promise((resolve) => {
      this.#worker.once('exit', () => {
        cancelCloseAtExit()
        this.#refusal ??= `The thread of the store "${this.#folder}" has stopped. Open the store again.`
        for (const waiter of this.#waiters.splice(0)) waiter.reject(new WatershedError(this.#refusal))
        resolve()
      })
    })
  }

  async call<Name extends Operation>(operation: Name, args: ArgumentsOf<Name>): Promise<ResultOf<Name>> {
    if (this.#refusal !== undefined) throw new WatershedError(this.#refusal)
    const buffers: ArrayBuffer[] = []
    this.#post({ kind: 'call', operation, args: withOwnBytes(args, buffers) as unknown[] }, buffers)
    return this.#nextAnswer() as Promise<ResultOf<Name>>
  }

  setWatching(watching: boolean): void {
    if (watching === this.#watching) return
    this.#watching = watching
    this.#post({ kind: 'watch', watching })
    this.#holdProcessIfNeeded()
  }

  /** Calls already made are answered first. */
  close(): Promise<void> {
    this.#refusal ??= `The store "${this.#folder}" is closed. Open it again to use it.`
    this.#post({ kind: 'close' })
    this.#holdProcessIfNeeded()
    return this.#exited
  }

  /** Drops the calls that have not begun, whose answers nobody could hear, and waits for the one that has. */
  #closeNow(): void {
    Atomics.store(this.#flags, EXITING, 1)
    this.#post({ kind: 'close' })
    Atomics.wait(this.#flags, CLOSED, 0, tuning.exitMsMax)
  }

  #post(request: Request, buffers: ArrayBuffer[] = []): void {
    this.#worker.postMessage(request, buffers)
  }

  #nextAnswer(): Promise<unknown> {
    return new Promise((resolve, reject) => {
      this.#waiters.push({ resolve, reject })
      this.#holdProcessIfNeeded()
    })
  }

  #holdProcessIfNeeded(): void {
    const closing = this.#refusal !== undefined
    if (closing || this.#watching || this.#waiters.length > 0) this.#worker.ref()
    else this.#worker.unref()
  }
}
