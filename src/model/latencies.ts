import type { Latency } from './scaling.js'

/** Each is 4% wider than the last. */
const BUCKETS_PER_DOUBLING = 16

/** Records by bucket, and the sum of their latencies. Plain JSON, so that hosts' can be added together. */
export interface Latencies {
  counts: Record<number, number>
  sumMs: number
}

export function noteLatency(into: Latencies, ms: number, records: number): void {
  const bucket = Math.round(BUCKETS_PER_DOUBLING * Math.log2(1 + Math.max(0, ms)))
  into.counts[bucket] = (into.counts[bucket] ?? 0) + records
  into.sumMs += Math.max(0, ms) * records
}

export function together(all: readonly Latencies[]): Latencies {
  const sum: Latencies = { counts: {}, sumMs: 0 }
  for (const { counts, sumMs } of all) {
    for (const [bucket, records] of Object.entries(counts)) sum.counts[+bucket] = (sum.counts[+bucket] ?? 0) + records
    sum.sumMs += sumMs
  }
  return sum
}

export function latencyOf({ counts, sumMs }: Latencies): Latency | null {
  // Whole numbers as names come in their order.
  const buckets = Object.entries(counts)
  const total = buckets.reduce((sum, [, records]) => sum + records, 0)
  const percentile = (share: number): number => {
    let passed = 0
    const [bucket] = buckets.find(([, records]) => {
      passed += records
      return passed >= share * total
    })!
    return Math.round(10 * (2 ** (+bucket / BUCKETS_PER_DOUBLING) - 1)) / 10
  }
  return total === 0
    ? null
    : { mean: sumMs / total, p50: percentile(0.5), p95: percentile(0.95), p99: percentile(0.99) }
}
