import type { Decision, Sample, Situation } from '../../model/scaling.js'
import { duration } from './figures.js'
import { restrained } from './restraint.js'

/** Time for a new instance to start, and for its effect to show. */
const GROW_AFTER_MS = 1000
const SHRINK_AFTER_MS = 3000
/** Latency says nothing of how near the limit is until it is passed, so the busy share guards the way down. */
const UTILISATION_MAX = 0.8
const RECORDS_MIN = 10

/** Follows the 95th percentile: up in proportion to the miss, at most doubling, and down once it is well met. */
export function latency(targetMs: number, situation: Situation): Decision {
  const { samples, instances, changedMsAgo } = situation
  const { backlog } = samples.at(-1)!
  const lately = summary(samples, GROW_AFTER_MS, 1)
  const answer = (count: number, fact: string): Decision =>
    restrained({ instances: count, reason: `${fact}, against a target of ${duration(targetMs)}.` }, situation)

  // Latency is known only of records that have finished. Those that wait will have at least this.
  const queueMs = lately.finished > 0 ? (backlog * lately.busyMs) / lately.finished / instances : lately.stalledMs
  const worstMs = Math.max(lately.lastP95, queueMs)
  const fact = queueMs > lately.lastP95 ? `The backlog takes ${duration(queueMs)}` : `p95 is ${duration(worstMs)}`
  if (worstMs > targetMs && backlog > instances) {
    const clearsSoon = backlog < 2 * (lately.finished - lately.arrived)
    if (changedMsAgo < GROW_AFTER_MS || clearsSoon) return answer(instances, fact)
    return answer(Math.min(backlog, Math.ceil(instances * Math.min(2, worstMs / targetMs))), fact)
  }

  const calm = summary(samples, SHRINK_AFTER_MS, RECORDS_MIN)
  // A target that a record's own work nearly fills, or exceeds, is no reason to keep idle instances.
  const easyMs = Math.max(targetMs / 2, calm.finished > 0 ? (4 * calm.busyMs) / calm.finished : 0)
  const unmeasured = calm.finished === 0 && backlog > 0
  if (changedMsAgo < SHRINK_AFTER_MS || unmeasured || Math.max(calm.worstP95, queueMs) > easyMs) {
    return answer(instances, fact)
  }
  const busy = Math.max(calm.busyMs / calm.ms, lately.busyMs / lately.ms) || 0
  return answer(Math.min(instances, Math.ceil(busy / UTILISATION_MAX)), fact)
}

interface Summary extends Pick<Sample, 'ms' | 'arrived' | 'finished' | 'busyMs'> {
  lastP95: number
  worstP95: number
  /** How long instances have had records to work on. */
  stalledMs: number
}

/** Of the latest samples that hold at least so much time and so many finished records. */
function summary(samples: readonly Sample[], ms: number, records: number): Summary {
  const sum = { ms: 0, arrived: 0, finished: 0, busyMs: 0, lastP95: 0, worstP95: 0, stalledMs: 0 }
  for (let at = samples.length - 1; at >= 0 && (sum.ms < ms || sum.finished < records); at--) {
    const sample = samples[at]!
    if (sum.ms < ms) sum.lastP95 ||= sample.latency?.p95 ?? 0
    if (sample.backlog > sample.arrived && sample.instances > 0) sum.stalledMs += sample.ms
    sum.ms += sample.ms
    sum.arrived += sample.arrived
    sum.finished += sample.finished
    sum.busyMs += sample.busyMs
    sum.worstP95 = Math.max(sum.worstP95, sample.latency?.p95 ?? 0)
  }
  return sum
}
