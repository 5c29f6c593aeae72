import type { Load } from '../model/host.js'
import type { Sample } from '../model/scaling.js'

/** With nothing shed for so long, a burst has passed. */
export const CALM_MS = 2000

export interface Pressure {
  targetMs: number
  sample: Sample
  /** It has all the instances that it may have, and they are at work. */
  full: boolean
  shedding: boolean
  shedMsAgo: number
}

export function shouldShed({ targetMs, sample, full, shedding, shedMsAgo }: Pressure): boolean {
  if (!full) return false
  const misses = sample.backlog > sample.instances && (sample.latency?.p95 ?? 0) > targetMs
  return misses || (shedding && shedMsAgo < CALM_MS)
}

/** How many shed records it can be given now, without making fresh ones miss the target. */
export function roomForShed(targetMs: number, { instances, backlog }: Sample, { trueRate }: Load): number {
  const withinTarget = Math.floor((instances * (trueRate ?? 0) * targetMs) / 3000)
  return Math.floor(Math.max(1, withinTarget) - backlog)
}
