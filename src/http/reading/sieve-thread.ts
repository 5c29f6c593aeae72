import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import { errorFrom } from '../../model/errors.js'
import { Refusal, STOPPING } from '../refusal.js'
import type { SieveJob } from './sieve-worker.js'

/** For one batch, and as much again for each megabyte. */
const JOB_MS_MAX = 1000
const TICK_MS = 100

/** A thread that runs one filter at a time, and is ended if that takes too long. */
export class SieveThread {
  private worker: Promise<Worker> | undefined
  private queue: Promise<unknown> = Promise.resolve()
  private closed = false

  inTurn<Result>(work: () => Promise<Result> | Result): Promise<Result> {
    const done = this.queue.then(work)
    this.queue = done.catch(() => {})
    return done
  }

  /** Only in its turn. */
  async run(job: SieveJob, onSlow: () => void): Promise<number[]> {
    if (this.closed) throw STOPPING
    const worker = await this.started()
    const late = new AbortController()
    let leftMs = JOB_MS_MAX * (1 + (job.bytes?.length ?? 0) / 2 ** 20)
    // In ticks, so that a time in which this thread could not listen counts for little.
    const ticking = setInterval(() => {
      leftMs -= TICK_MS
      if (leftMs > 0) onSlow()
      else late.abort()
    }, TICK_MS)
    worker.postMessage(job)
    const [{ rows, error }] = await once(worker, 'message', { signal: late.signal })
      .finally(() => clearInterval(ticking))
      .catch(async () => {
        await this.end()
        throw new TooCostly()
      })
    if (error) throw errorFrom(error)
    return rows
  }

  async close(): Promise<void> {
    this.closed = true
    await this.end()
  }

  private started(): Promise<Worker> {
    this.worker ??= (async () => {
      const worker = new Worker(new URL('./sieve-worker.js', import.meta.url), { execArgv: [] })
      await once(worker, 'message')
      return worker.on('error', () => {})
    })()
    this.worker.catch(() => {
      this.worker = undefined
    })
    return this.worker
  }

  private async end(): Promise<void> {
    const { worker } = this
    this.worker = undefined
    await (await worker)?.terminate()
  }
}

export class TooCostly extends Refusal {
  constructor() {
    super(
      400,
      'The filter takes too long. Simplify it: a regular expression with one repetition inside another can take for ever.',
    )
  }
}
