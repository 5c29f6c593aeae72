import { buffersOf } from '../instance/protocol.js'
import type { Clock } from '../model/clock.js'
import { limits } from '../model/limits.js'
import type { Fence, Step } from '../model/step.js'
import type { Outcome, Store } from '../store/store.js'

const RETRY_MS_MAX = 2000
const BATCH_WAIT_MS_MAX = 250

type Job = { settle(outcome: Outcome | undefined): void } & (
  | { step: Step }
  | { fence: Fence; chunk: number; bytes: Uint8Array }
)

/** Merges waiting steps into one transaction. While the store fails it tries again, which step numbers make safe. */
export class Committer {
  /** Why the store is failing, while it is. */
  trouble: string | undefined
  private readonly jobs: Job[] = []
  /** Of workflows. They go one at a time, and let modules go first. */
  private readonly batchJobs: Job[] = []
  private batchAt = 0
  private working = false
  private patient = true

  constructor(
    private readonly store: Store,
    private readonly clock: Clock,
    private readonly log: (message: string) => void,
  ) {}

  /** Undefined if the host gave up before it knew. */
  commit(step: Step, isBatch = false): Promise<Outcome | undefined> {
    return new Promise((settle) => this.add({ step, settle }, isBatch))
  }

  async stage(fence: Fence, chunk: number, bytes: Uint8Array, isBatch = false): Promise<void> {
    await new Promise((settle) => this.add({ fence, chunk, bytes, settle }, isBatch))
  }

  /** From now on a failure is final. */
  losePatience(): void {
    this.patient = false
  }

  private add(job: Job, isBatch: boolean): void {
    const queue = isBatch ? this.batchJobs : this.jobs
    queue.push(job)
    if (!this.working) void this.work()
  }

  private async work(): Promise<void> {
    this.working = true
    while (this.jobs.length + this.batchJobs.length > 0) {
      // A busy host's modules may never leave a gap, and a task has then to finish all the same.
      const isOverdue = this.batchJobs.length > 0 && this.clock.elapsed() - this.batchAt > BATCH_WAIT_MS_MAX
      if (this.jobs.length === 0 || isOverdue) {
        this.jobs.unshift(this.batchJobs.shift()!)
        this.batchAt = this.clock.elapsed()
      }
      const first = this.jobs[0]!
      if ('step' in first) {
        const jobs = this.takeSteps()
        const outcomes = await this.persist(() => this.store.commit(jobs.map((job) => job.step)))
        for (const [index, job] of jobs.entries()) job.settle(outcomes?.[index])
      } else {
        const { fence, chunk, bytes, settle } = first
        this.jobs.shift()
        await this.persist(() => this.store.stage(fence, chunk, bytes))
        settle(undefined)
      }
    }
    this.working = false
  }

  private takeSteps(): (Job & { step: Step })[] {
    const taken: (Job & { step: Step })[] = []
    let bytes = 0
    for (let job = this.jobs[0]; job && 'step' in job && bytes < limits.transactionBytesMax; job = this.jobs[0]) {
      for (const buffer of buffersOf(job.step)) bytes += buffer.length
      taken.push(job)
      this.jobs.shift()
    }
    return taken
  }

  private async persist<T>(write: () => Promise<T>): Promise<T | undefined> {
    for (let waitMs = 10; this.patient || this.trouble === undefined; waitMs = Math.min(2 * waitMs, RETRY_MS_MAX)) {
      try {
        const result = await write()
        if (this.trouble !== undefined) this.log('The store is taking writes again, and work goes on.')
        this.trouble = undefined
        return result
      } catch (error) {
        const { message } = error as Error
        if (message !== this.trouble) this.log(`Work is paused until the store takes writes again. ${message}`)
        this.trouble = message
        await new Promise<void>((resolve) => this.clock.after(waitMs, resolve))
      }
    }
    return undefined
  }
}
