// When further instances would not help, whatever a policy makes of the backlog.
import type { Decision, Sample, Situation } from '../../model/scaling.js'

/** Longer than the lumps in which work is reported. */
const HELD_WINDOW_MS = 3000
const HELD_SHARE_MAX = 0.1
const HOT_WINDOW_MS = 10_000
const HOT_WINDOW_RECORDS = 100
/** How busy the instances that take the other keys may be. */
const OTHERS_UTILISATION = 0.8

/** Keeps a wish from growing a module that is held by its output, or past what its busiest key leaves to do. */
export function restrained(wish: Decision, { samples, instances, changedMsAgo, max }: Situation): Decision {
  if (wish.instances > instances) {
    const held = heldShare(samples)
    if (held > HELD_SHARE_MAX) return { instances, reason: `It waits on a full output ${percent(held)} of the time.` }
  }
  const { share, surely } = hottestShare(samples)
  if (surely <= 0) return wish
  const useful = 1 + Math.ceil((1 - surely) / surely / OTHERS_UTILISATION)
  if (Math.min(wish.instances, max) <= useful) return wish
  // One spare is tolerated, or a share on the border between two counts would swing between them.
  const shrinks = instances > useful + 1 && changedMsAgo >= HOT_WINDOW_MS
  return {
    instances: shrinks ? useful : Math.min(wish.instances, Math.max(instances, useful)),
    reason: `One key takes ${percent(share)} of the work, so more than ${useful} would not help.`,
  }
}

function heldShare(samples: readonly Sample[]): number {
  let [ms, heldMs, busyMs] = [0, 0, 0]
  for (let at = samples.length - 1; at >= 0 && (ms < HELD_WINDOW_MS || heldMs + busyMs === 0); at--) {
    const sample = samples[at]!
    ms += sample.ms
    heldMs += sample.heldMs
    busyMs += sample.busyMs
  }
  return heldMs === 0 ? 0 : heldMs / (heldMs + busyMs)
}

/** Among a handful of records some key always looks hot, so `surely` is less by what chance explains. */
function hottestShare(samples: readonly Sample[]): { share: number; surely: number } {
  let [ms, records, hot] = [0, 0, 0]
  for (let at = samples.length - 1; at >= 0 && (ms < HOT_WINDOW_MS || records < HOT_WINDOW_RECORDS); at--) {
    const sample = samples[at]!
    ms += sample.ms
    records += sample.finished
    hot += sample.hottest * sample.finished
  }
  return hot === 0 ? { share: 0, surely: 0 } : { share: hot / records, surely: (hot - 1) / records }
}

function percent(share: number): string {
  return `${Math.round(share * 100)}%`
}
