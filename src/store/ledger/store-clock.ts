import type { Clock } from '../../model/clock.js'

const JUMP_MS = 500

/** The database's clock, as this process's own plus the least difference that its answers allow. */
export class StoreClock {
  skewMs = 0
  /** The own clock less the elapsed time, at the last answer. It changes when someone sets the clock. */
  private origin: number | undefined

  constructor(private readonly clock: Clock) {}

  now(): number {
    return this.clock.now() + this.skewMs
  }

  get known(): boolean {
    return this.origin !== undefined && Math.abs(this.clock.now() - this.clock.elapsed() - this.origin) < JUMP_MS
  }

  /** The database read its clock at some time since `askedAt`, which is in elapsed time. */
  heard(storeNow: number, askedAt: number): void {
    const [now, elapsed] = [this.clock.now(), this.clock.elapsed()]
    // Both clocks are rounded down.
    const [least, most] = [storeNow - now, Math.ceil(storeNow - now + (elapsed - askedAt)) + 1]
    this.skewMs = Math.min(Math.max(this.skewMs, least), most)
    this.origin = now - elapsed
  }
}
