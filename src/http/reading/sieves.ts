import { once } from 'node:events'
import { Worker } from 'node:worker_threads'
import { type Sieve, sieveOf } from '../../client/scan.js'
import { compileFilter } from '../../filter/compile.js'
import { errorFrom, UsageError } from '../../model/errors.js'
import { parse } from '../../records/text.js'
import { Refusal } from '../refusal.js'
import type { SieveJob } from './sieve-worker.js'

/** A filter's length times a batch's rows and bytes, up to which it runs in the host's own thread. */
const INLINE_WORK_MAX = 2_000_000
/** For one batch, and more for each megabyte. */
const JOB_MS_MAX = 1000

/** Runs readers' filters. One that could take long runs in a thread, which is ended if it does. */
export class Sieves {
  private thread: Promise<Worker> | undefined
  private queue: Promise<unknown> = Promise.resolve()
  /** Filters that have run out of time, so that many readers with one do not each hold the thread up. */
  private readonly costly = new Set<string>()
  private closed = false

  /** Rejects a wrong filter. */
  async of(filter: string): Promise<Sieve> {
    const query = parsed(filter)
    // Even compiling a regular expression tries it.
    const inline = hasRegex(query) ? undefined : sieveOf(compileFilter(query as never))
    if (inline === undefined) await this.run({ filter, bytes: undefined, first: 0 })
    return (batch, entry, first) =>
      inline && filter.length * (batch.rows + entry.bytes.length / 16) < INLINE_WORK_MAX
        ? inline(batch, entry, first)
        : this.run({ filter, bytes: entry.bytes, first })
  }

  async close(): Promise<void> {
    this.closed = true
    await this.end()
  }

  private run(job: SieveJob): Promise<number[]> {
    const done = this.queue.then(() => this.ask(job))
    this.queue = done.catch(() => {})
    return done
  }

  private async ask(job: SieveJob): Promise<number[]> {
    if (this.closed) throw new Refusal(503, 'The host is stopping.')
    if (this.costly.has(job.filter)) throw tooCostly()
    this.thread ??= this.start()
    const worker = await this.thread
    const signal = AbortSignal.timeout(Math.ceil(JOB_MS_MAX * (1 + (job.bytes?.length ?? 0) / 2 ** 20)))
    worker.postMessage(job)
    const [{ rows, error }] = await once(worker, 'message', { signal }).catch(async () => {
      this.costly.add(job.filter)
      // It is forgiven once the readers that were waiting have been told, since the machine may only have been busy.
      void this.queue.then(() => this.costly.delete(job.filter))
      await this.end()
      throw tooCostly()
    })
    if (error) throw errorFrom(error)
    return rows
  }

  private async start(): Promise<Worker> {
    const worker = new Worker(new URL('./sieve-worker.js', import.meta.url), { execArgv: [] })
    await once(worker, 'message')
    return worker.on('error', () => {})
  }

  private async end(): Promise<void> {
    const { thread } = this
    this.thread = undefined
    await (await thread)?.terminate()
  }
}

function tooCostly(): Refusal {
  return new Refusal(
    400,
    'The filter takes too long. Simplify it: a regular expression with one repetition inside another can take for ever.',
  )
}

function parsed(filter: string): unknown {
  try {
    return parse(filter)
  } catch (error) {
    throw new UsageError(
      `"filter" must be JSON, such as {"lang":"en"}, and percent-encoded. ${(error as Error).message}`,
    )
  }
}

function hasRegex(query: unknown): boolean {
  if (typeof query !== 'object' || query === null) return false
  return Object.entries(query).some(([name, part]) => /^\$reg/.test(name) || hasRegex(part))
}
