import { exponential, seeded } from '../../../dist/manager/simulator/random.js'
import type { Outcome } from '../../../dist/manager/simulator/tally.js'
import type { Sample, Situation } from '../../../dist/model/scaling.js'

/** Poisson arrivals at one rate after another. */
export function phases(seed: number, ...parts: [perSecond: number, seconds: number][]): number[] {
  const random = seeded(seed, 0)
  const times: number[] = []
  let start = 0
  for (const [perSecond, seconds] of parts) {
    const gap = () => exponential(random, 1000 / perSecond)
    for (let at = start + gap(); at < start + seconds * 1000; at += gap()) times.push(at)
    start += seconds * 1000
  }
  return times
}

export const changesIn = ({ decisions }: Outcome, from: number, to: number) =>
  decisions.filter(({ atSeconds }) => atSeconds > from && atSeconds < to)

/** A minute in which every interval was the same, but for what `sample` makes of its number. */
export function situation(sample: (index: number) => Partial<Sample>, rest: Partial<Situation> = {}): Situation {
  const { instances = 2 } = rest
  const quiet = { ms: 250, instances, arrived: 0, finished: 0, backlog: 0, busyMs: 0, heldMs: 0, hottest: 0 }
  const samples = Array.from({ length: 240 }, (_, index) => ({
    ...quiet,
    at: (index + 1) * 250,
    latency: null,
    ...sample(index),
  }))
  return { samples, instances, changedMsAgo: 60_000, min: 1, max: 16, ...rest }
}
