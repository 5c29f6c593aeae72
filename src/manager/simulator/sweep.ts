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

/** Costs this near differ only by rounding. */
const TIE = 1e-6

/** The trial with the fewest instance-seconds whose mean wait is at most `waitMs`. A tie goes to the earlier. */
export function cheapest(trials: readonly Trial[], waitMs: number): Trial | undefined {
  const meeting = trials.filter(({ outcome }) => outcome.meanWaitSeconds * 1000 <= waitMs)
  const least = Math.min(...meeting.map(({ outcome }) => outcome.instanceSeconds))
  return meeting.find(({ outcome }) => outcome.instanceSeconds <= least * (1 + TIE))
}
