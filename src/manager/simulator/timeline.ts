export interface Moment {
  /** The start and length of the span that the rest are means of. */
  atSeconds: number
  seconds: number
  arrivalsPerSecond: number
  instances: number
  /** Of the records that arrived in the span, if any did. */
  waitSeconds: number | null
}

const SPANS_MAX = 600

/** A run over time, in fixed memory: spans double in length as it grows. */
export class Timeline {
  private readonly arrivals = new Float64Array(SPANS_MAX)
  private readonly waitMs = new Float64Array(SPANS_MAX)
  private readonly instanceMs = new Float64Array(SPANS_MAX)

  constructor(private spanMs: number) {}

  addRecord(arrivedAt: number, waitMs: number): void {
    const span = this.spanOf(arrivedAt)
    this.arrivals[span]!++
    this.waitMs[span]! += waitMs
  }

  addInstances(from: number, to: number, instances: number): void {
    for (let last = this.spanOf(to), span = this.spanOf(from); span <= last; span++) {
      const ms = Math.min(to, (span + 1) * this.spanMs) - Math.max(from, span * this.spanMs)
      this.instanceMs[span]! += ms * instances
    }
  }

  /** A last span that is mostly empty is left out, since its means would be noise. */
  moments(endMs: number): Moment[] {
    const length = Math.max(1, Math.min(this.spanOf(endMs) + 1, Math.round(endMs / this.spanMs)))
    return Array.from({ length }, (_, span) => {
      const ms = Math.min(this.spanMs, endMs - span * this.spanMs)
      const arrivals = this.arrivals[span]!
      return {
        atSeconds: (span * this.spanMs) / 1000,
        seconds: ms / 1000,
        arrivalsPerSecond: (arrivals / ms) * 1000,
        instances: this.instanceMs[span]! / ms,
        waitSeconds: arrivals > 0 ? this.waitMs[span]! / arrivals / 1000 : null,
      }
    })
  }

  private spanOf(at: number): number {
    while (at >= this.spanMs * SPANS_MAX) {
      for (const sums of [this.arrivals, this.waitMs, this.instanceMs]) {
        for (let span = 0; span < SPANS_MAX; span++) sums[span] = (sums[2 * span] ?? 0) + (sums[2 * span + 1] ?? 0)
      }
      this.spanMs *= 2
    }
    return Math.floor(at / this.spanMs)
  }
}
