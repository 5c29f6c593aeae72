const LEAST_MS = 1e-4
const BUCKETS_PER_E = 200
const BUCKETS = 40 * BUCKETS_PER_E

/** Durations in fixed memory. A percentile is within 0.25%. */
export class Histogram {
  count = 0
  sum = 0
  max = 0
  private readonly buckets = new Float64Array(BUCKETS)

  add(ms: number): void {
    this.count++
    this.sum += ms
    if (ms > this.max) this.max = ms
    this.buckets[Math.min(BUCKETS - 1, Math.round(Math.log(Math.max(1, ms / LEAST_MS)) * BUCKETS_PER_E))]!++
  }

  percentile(share: number): number {
    let seen = 0
    const bucket = this.buckets.findIndex((count) => {
      seen += count
      return seen >= share * this.count
    })
    return Math.min(this.max, LEAST_MS * Math.exp(bucket / BUCKETS_PER_E))
  }
}
