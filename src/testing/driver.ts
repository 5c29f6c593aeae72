import { UsageError, WatershedError } from '../model/errors.js'
import { realNow, realTurn, Stopwatch } from './real-time.js'
import { promisesSettled, type Timeline } from './stage/timeline.js'
import type { PendingCall, UserCalls } from './user-calls.js'
import { holdDate } from './virtual-date.js'

/** How often the real event loop gets a turn while there is work to do. */
const TURN_MS = 20
const LOOK_AGAIN_MS = 10
const HOST_SLACK = 0.05

/** Runs a timeline for one call of a test at a time, and fails that call rather than let it hang. */
export class Driver {
  /** The first failure of a module that the test has not been told of. */
  failure: WatershedError | undefined
  private call: { name: string; spent: Stopwatch; startedAt: number } | undefined
  private limit = Number.POSITIVE_INFINITY
  private turnAt = 0

  constructor(
    private readonly timeline: Timeline,
    private readonly calls: UserCalls,
    private readonly patienceMs: number,
    /** Runs when all is quiet, and says whether it has started something. */
    private readonly whenQuiet: () => Promise<boolean>,
  ) {}

  /** Does the work, and then all that follows from it at that time. */
  async perform<Result>(name: string, work: () => Promise<Result>): Promise<Result> {
    if (this.call) throw new UsageError(`"${name}" was called before "${this.call.name}" was done. Await each call.`)
    this.call = { name, spent: new Stopwatch(), startedAt: this.timeline.now }
    const releaseDate = holdDate()
    try {
      const result = await work()
      await this.settle()
      return result
    } finally {
      this.call = undefined
      this.limit = Number.POSITIVE_INFINITY
      releaseDate()
    }
  }

  /** Until nothing more can happen unless the clock moves. */
  async settle(): Promise<void> {
    const { timeline } = this
    await promisesSettled()
    for (;;) {
      if (timeline.nextAt <= timeline.now) {
        await timeline.step()
        if (realNow() < this.turnAt) continue
        this.refuseToGoOn('The modules were still at work. Look for a source or a cycle that never ends.')
        await realTurn()
        this.turnAt = realNow() + TURN_MS
        continue
      }
      const awaited = this.awaited()
      if (awaited) {
        await this.waitForWorld(`The call to ${awaited.name} had not returned. Look for a promise that never settles.`)
      } else if (await this.whenQuiet()) await promisesSettled()
      else break
    }
    const { failure } = this
    this.failure = undefined
    if (failure) throw failure
  }

  /** Moves the clock to the next event, but not past `limit`. `obstacle` says what is being waited for. */
  async moveOn(limit: number, obstacle: string): Promise<void> {
    this.refuseToGoOn(obstacle)
    this.limit = limit
    this.timeline.now = Math.min(this.timeline.nextAt, limit)
    await this.settle()
  }

  /** The further one call moves the clock, the less often the host looks up: a week is a million of its pulses. */
  hostWaitMs(ms: number): number {
    const { now } = this.timeline
    return Math.max(ms, Math.min((now - (this.call?.startedAt ?? now)) * HOST_SLACK, this.limit - now))
  }

  /** Waits really, for a moment or until some call of users' code has ended. */
  async waitForWorld(obstacle: string): Promise<void> {
    this.refuseToGoOn(obstacle)
    await this.call!.spent.wait(LOOK_AGAIN_MS, (wake) => {
      this.calls.onEnd = wake
    })
    await promisesSettled()
  }

  private awaited(): PendingCall | undefined {
    const now = realNow()
    for (const call of this.calls.pending) if (!call.mayWait() && now < call.overdueAt) return call
    return undefined
  }

  private refuseToGoOn(obstacle: string): void {
    if (this.call!.spent.ms < this.patienceMs) return
    const { failure } = this
    this.failure = undefined
    const fact = `The test's "${this.call!.name}" was not done after ${this.patienceMs} ms.`
    throw failure ?? new WatershedError(`${fact} ${obstacle} If it only needs longer, raise "patience".`)
  }
}
