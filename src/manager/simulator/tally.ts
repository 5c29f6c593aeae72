import type { Decision } from '../../model/scaling.js'
import { Histogram } from './histogram.js'
import type { Step } from './pool.js'
import { bounds } from './setting.js'
import { type Moment, Timeline } from './timeline.js'

/** Wait runs from a record's arrival until work on it begins, and latency until it has committed. */
export interface Figures {
  records: number
  seconds: number
  meanWaitSeconds: number
  meanLatencySeconds: number
  p50LatencySeconds: number
  p95LatencySeconds: number
  p99LatencySeconds: number
  maxLatencySeconds: number
  slowShare: number
  /** Instances that are starting count in these four. */
  meanInstances: number
  maxInstances: number
  instanceSeconds: number
  utilisation: number
  changes: number
}

export interface Outcome extends Figures {
  timeline: Moment[]
  /** The first thousand changes. */
  decisions: (Decision & { atSeconds: number })[]
}

/** Adds up a run. */
export class Tally {
  private readonly latencies = new Histogram()
  private readonly timeline: Timeline
  private readonly decisions: Outcome['decisions'] = []
  private waitMs = 0
  private busyMs = 0
  private instanceMs = 0
  private slow = 0
  private changes = 0
  private instances = 0
  private instancesMax = 0
  private instancesSince = 0

  constructor(
    private readonly slowMs: number,
    spanMs: number,
  ) {
    this.timeline = new Timeline(spanMs)
  }

  began(arrivedAt: number, waitMs: number): void {
    this.waitMs += waitMs
    this.timeline.addRecord(arrivedAt, waitMs)
  }

  committed({ arrivedAt, busyMs }: Step, now: number): void {
    this.busyMs += busyMs
    for (const at of arrivedAt) {
      this.latencies.add(now - at)
      if (now - at > this.slowMs) this.slow++
    }
  }

  changed(decision: Decision, now: number): void {
    if (++this.changes <= bounds.changesKept) this.decisions.push({ atSeconds: now / 1000, ...decision })
  }

  payFor(instances: number, now: number): void {
    if (instances === this.instances) return
    this.instanceMs += this.instances * (now - this.instancesSince)
    this.timeline.addInstances(this.instancesSince, now, this.instances)
    this.instances = instances
    this.instancesSince = now
    this.instancesMax = Math.max(this.instancesMax, instances)
  }

  outcome(endMs: number): Outcome {
    this.payFor(0, endMs)
    const { latencies } = this
    const records = latencies.count
    return {
      records,
      seconds: endMs / 1000,
      meanWaitSeconds: this.waitMs / records / 1000,
      meanLatencySeconds: latencies.sum / records / 1000,
      p50LatencySeconds: latencies.percentile(0.5) / 1000,
      p95LatencySeconds: latencies.percentile(0.95) / 1000,
      p99LatencySeconds: latencies.percentile(0.99) / 1000,
      maxLatencySeconds: latencies.max / 1000,
      slowShare: this.slow / records,
      meanInstances: this.instanceMs / endMs,
      maxInstances: this.instancesMax,
      instanceSeconds: this.instanceMs / 1000,
      utilisation: this.busyMs / this.instanceMs,
      changes: this.changes,
      timeline: this.timeline.moments(endMs),
      decisions: this.decisions,
    }
  }
}
