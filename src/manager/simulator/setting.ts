import { CONTROL_MS, type Policy } from '../../model/scaling.js'

/** How instances get their records, and how soon scaling acts. */
export interface Conditions {
  /** Between two calls of the policy. With 0 it is called after each arrival and each commit, with one sample. */
  intervalMs: number
  startupMs: number
  /** A record's time in the store, which adds to its latency and keeps no instance busy. */
  overheadMs: number
  /** `dealt`: round-robin to a queue for each instance, committed in steps. `shared`: one queue, a record at a time. */
  queue: 'dealt' | 'shared'
}

export const ENGINE: Conditions = { intervalMs: CONTROL_MS, startupMs: 350, overheadMs: 15, queue: 'dealt' }
/** What queueing theory assumes. */
export const IDEAL: Conditions = { intervalMs: 0, startupMs: 0, overheadMs: 0, queue: 'shared' }

export interface Setting extends Conditions {
  policy: Policy
  /** A run starts with `min` instances at work. `max` may be infinite. */
  min: number
  max: number
  serviceMs: number
  distribution: 'exponential' | 'fixed'
  seed: number
  /** The latency over which records are counted as slow. */
  slowMs: number
}

/** These keep a run's memory and time bounded. */
export const bounds = {
  records: 100_000_000,
  intervals: 1_000_000,
  backlog: 10_000_000,
  instances: 10_000,
  /** Records and instances that are gone through to deal queues anew. */
  redealt: 200_000_000,
  changesKept: 1000,
} as const
