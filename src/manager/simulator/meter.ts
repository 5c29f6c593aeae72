import type { Latency } from '../../model/scaling.js'
import { type History, NO_HISTORY, withSample } from '../policies/history.js'
import type { Step } from './pool.js'
import { type Random, seeded } from './random.js'

const LATENCIES_MAX = 256

/** Measures a simulated module as the engine does a real one: work is known only once it has committed. */
export class Meter {
  backlog = 0
  private history = NO_HISTORY
  private readonly random: Random
  private since = 0
  private arrived = 0
  private finished = 0
  private busyMs = 0
  /** A fair sample of the interval's. */
  private latencies: number[] = []

  constructor(
    private readonly remembers: boolean,
    seed: number,
  ) {
    this.random = seeded(seed, 2)
  }

  arrive(): void {
    this.arrived++
    this.backlog++
  }

  commit({ arrivedAt, busyMs }: Step, now: number): void {
    this.backlog -= arrivedAt.length
    this.busyMs += busyMs
    for (const at of arrivedAt) {
      const place = ++this.finished <= LATENCIES_MAX ? this.finished - 1 : Math.floor(this.random() * this.finished)
      if (place < LATENCIES_MAX) this.latencies[place] = now - at
    }
  }

  /** Ends an interval. */
  sample(now: number, instances: number): History {
    const { arrived, finished, backlog, busyMs } = this
    const latency = latencyOf(this.latencies)
    const ms = now - this.since
    const sample = { at: now, ms, instances, arrived, finished, backlog, busyMs, heldMs: 0, latency, hottest: 0 }
    this.history = this.remembers ? withSample(this.history, sample) : { samples: [sample], earlier: [] }
    this.since = now
    this.arrived = this.finished = this.busyMs = 0
    if (finished > 0) this.latencies = []
    return this.history
  }
}

function latencyOf(latencies: number[]): Latency | null {
  if (latencies.length === 0) return null
  if (latencies.length > 1) latencies.sort((a, b) => a - b)
  const at = (share: number): number => latencies[Math.ceil(share * latencies.length) - 1]!
  const mean = latencies.reduce((sum, ms) => sum + ms, 0) / latencies.length
  return { mean, p50: at(0.5), p95: at(0.95), p99: at(0.99) }
}
