/** From a record's entry into the engine to its commit in a module, both on the store's clock, in milliseconds. */
export interface Latency {
  mean: number
  p50: number
  p95: number
  p99: number
}

/** What one control interval showed of a module. Records are counted as they lie in its inputs, before any filter. */
export interface Sample {
  /** When the interval ended, and how long it was, in milliseconds. */
  at: number
  ms: number
  /** Those that were at work. One that is starting is not counted. */
  instances: number
  arrived: number
  finished: number
  /** Records that had arrived and were not finished at its end, those being worked on included. */
  backlog: number
  /** Summed over instances: the time spent on the finished records, and the time spent waiting on a full output. */
  busyMs: number
  heldMs: number
  /** Of the records that were finished lately, if any were. */
  latency: Latency | null
  /** The share of the work that the busiest key takes, which no further instance can help with. 0 with no keys. */
  hottest: number
}

/** All that a policy knows. */
export interface Situation {
  /** Of the last minute or so, oldest first. Never empty. */
  samples: readonly Sample[]
  /** The hour or so before those, oldest first, in longer samples. A minute says little of records that take seconds. */
  earlier?: readonly Sample[]
  /** The count that was last decided, whether or not all have started, and how long ago it changed. */
  instances: number
  changedMsAgo: number
  min: number
  max: number
}

export interface Decision {
  instances: number
  /** A short sentence for people. */
  reason: string
}

/** A pure function, called once in each control interval. Its answer is kept between `min` and `max`. */
export type Policy = (situation: Situation) => Decision | number

/** Plain JSON. A `custom` policy is a function in the module's code. */
export type PolicySpec =
  { kind: 'auto' } | { kind: 'buffer'; size: number } | { kind: 'latency'; targetMs: number } | { kind: 'custom' }

export const CONTROL_MS = 250
