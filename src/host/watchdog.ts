import { totalmem } from 'node:os'
import { CallMark, type Shared } from '../instance/shared.js'
import type { ModuleSpec, Suspect } from '../model/catalog.js'
import { limits } from '../model/limits.js'

const LOOK_MS = 50
const GROWTH_BYTES_MAX = Math.min(
  limits.callGrowthBytesMax,
  Math.min(totalmem(), process.constrainedMemory() || totalmem()) / 4,
)
const DOUBTFUL_GROWTH_BYTES = GROWTH_BYTES_MAX / 4

export interface WatchdogOwner {
  /** Has a strike stored, which must outlive this process. */
  strike(suspect: Suspect): void
  kill(cause: string): void
}

/** Looks in on an instance, and tells which call it was in when it hung, ran away with memory, or died. */
export class Watchdog {
  private readonly mark: CallMark
  private timer: NodeJS.Timeout | undefined
  private beat = -1
  private lookedAt = performance.now()
  private blockedMs = 0
  private rssAtBlock = 0
  private struck: string | undefined

  constructor(
    private readonly shared: Shared,
    private readonly spec: ModuleSpec,
    private readonly owner: WatchdogOwner,
  ) {
    this.mark = new CallMark(shared)
  }

  start(): void {
    this.timer = setInterval(() => this.look(), LOOK_MS)
  }

  stop(): void {
    clearInterval(this.timer)
  }

  /** Lays a worker's death at the door of the call in flight, if there is one. */
  blameDeath(cause: string): boolean {
    const { calls, lastCall } = this.mark.read()
    // An earlier call's callback may have done it, so a second death counts in full only in a worker that made no other.
    const doubtful = calls > 1 && this.spec.suspects?.some(({ call, strikes }) => call === lastCall && strikes > 0)
    return this.blame(cause, doubtful ? 0.25 : 1)
  }

  /** With several calls in flight none gets a strike, and they will be run one at a time. */
  private blame(cause: string, strikes = 1): boolean {
    const { inFlight, lastCall, lastAlone } = this.mark.read()
    if (inFlight === 0) return false
    if (this.struck !== lastCall || strikes > 1)
      this.owner.strike({ call: lastCall, strikes: lastAlone ? strikes : 0, cause })
    this.struck = lastCall
    return true
  }

  private look(): void {
    const { beat, inFlight } = this.mark.read()
    const now = performance.now()
    // A host that was itself suspended has seen nothing of that time.
    const passedMs = Math.min(now - this.lookedAt, 2 * LOOK_MS)
    this.lookedAt = now
    const waitsForStore = Atomics.load(this.shared.staged, 0) > 0
    if (beat !== this.beat || inFlight === 0 || waitsForStore) {
      this.beat = beat
      this.blockedMs = 0
      return
    }
    if (this.blockedMs === 0) this.rssAtBlock = process.memoryUsage.rss()
    this.blockedMs += passedMs
    const grownBytes = process.memoryUsage.rss() - this.rssAtBlock
    if (this.blockedMs > this.spec.timeoutMs) {
      const cause = `The call timed out: it did not return within ${this.spec.timeoutMs} ms. If it needs longer, raise "timeout".`
      this.blame(cause, 2)
      this.owner.kill(cause)
    } else if (grownBytes > DOUBTFUL_GROWTH_BYTES) {
      // The strike comes early, since the call may take the process with it before it can be stopped.
      const cause = `The call ran out of memory: one call may take ${Math.round(GROWTH_BYTES_MAX / 2 ** 20)} MiB.`
      this.blame(cause)
      if (grownBytes > GROWTH_BYTES_MAX) this.owner.kill(cause)
    }
  }
}
