import type { Progress } from '../model/step.js'
import type { Gauge } from './input/gauge.js'
import type { HostLink } from './link.js'

/** Tells the time that an instance works from the time that it is held up, which more instances would not shorten. */
export class WorkTimer {
  private busyMs = 0
  private heldMs = 0
  private startedAt = 0
  private sleptBefore = 0
  private idleMs = 0
  private usage = performance.eventLoopUtilization()

  constructor(
    private readonly link: HostLink,
    private readonly gauge: Gauge,
  ) {}

  get totals(): NonNullable<Progress['work']> {
    return { busyMs: Math.round(this.busyMs), heldMs: Math.round(this.heldMs), passed: this.gauge.passed }
  }

  start(): void {
    this.startedAt = this.link.clock.elapsed()
    this.sleptBefore = this.link.sleptMs
    this.idleMs = 0
    this.usage = performance.eventLoopUtilization()
  }

  /** A wait for input, within a step. */
  async idle(wait: Promise<unknown>): Promise<void> {
    const before = this.link.clock.elapsed()
    await wait
    this.idleMs += this.link.clock.elapsed() - before
  }

  /** A wait for the store or a consumer, between steps. */
  async held(wait: Promise<unknown>): Promise<void> {
    const before = this.link.clock.elapsed()
    await wait
    this.heldMs += this.link.clock.elapsed() - before
  }

  /** Gives the step's busy time. Calls that run side by side keep it as busy as they fill their places, or its thread. */
  stop(pool?: { callsMs: number; concurrency: number }): number {
    const { link } = this
    const passedMs = link.clock.elapsed() - this.startedAt
    const { callsMs, concurrency } = pool ?? { callsMs: passedMs - this.idleMs, concurrency: 1 }
    const sleptMs = link.sleptMs - this.sleptBefore
    const threadMs = pool && link.port.ownThread ? performance.eventLoopUtilization(this.usage).active : 0
    const busyMs = Math.min(passedMs, Math.max(0, threadMs, (callsMs - sleptMs) / concurrency))
    this.busyMs += busyMs
    this.heldMs += Math.min(passedMs - busyMs, sleptMs / concurrency)
    return busyMs
  }
}
