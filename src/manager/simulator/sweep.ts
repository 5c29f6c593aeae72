import { policyOf } from '../policies/policy.js'
import type { Load } from './load.js'
import type { Setting } from './setting.js'
import { simulate } from './simulate.js'
import type { Outcome } from './tally.js'

export interface Trial {
  buffer: number
  outcome: Outcome
}

/** Every size meets the same arrivals and the same draws of service time. */
export function sweep(load: Load, setting: Setting, sizes: readonly number[]): Trial[] {
  return sizes.map((size) => ({
    buffer: size,
    outcome: simulate(load, { ...setting, policy: policyOf({ kind: 'buffer', size }) }),
  }))
}

/** The trial with the fewest instance-seconds whose mean wait is at most `waitMs`. */
export function cheapest(trials: readonly Trial[], waitMs: number): Trial | undefined {
  return trials
    .filter(({ outcome }) => outcome.meanWaitSeconds * 1000 <= waitMs)
    .sort((a, b) => a.outcome.instanceSeconds - b.outcome.instanceSeconds)[0]
}
