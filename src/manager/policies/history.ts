import type { Sample, Situation } from '../../model/scaling.js'

export type History = Required<Pick<Situation, 'samples' | 'earlier'>>

export const NO_HISTORY: History = { samples: [], earlier: [] }

const RECENT_MS = 60_000
const RECENT_MAX = 1000
const MERGED_MS = 20_000
const EARLIER_MAX = 180

/** Adds a sample. Those of over a minute ago are merged, and go after about an hour. Nothing is changed in place. */
export function withSample(history: History, sample: Sample): History {
  const samples = [...history.samples, sample]
  let { earlier } = history
  while (samples.length > RECENT_MAX || (samples.length > 1 && samples[0]!.at <= sample.at - RECENT_MS)) {
    const old = samples.shift()!
    const last = earlier.at(-1)
    earlier =
      last && last.ms < MERGED_MS ? earlier.with(-1, merged(last, old)) : [...earlier.slice(1 - EARLIER_MAX), old]
  }
  return { samples, earlier }
}

function merged(first: Sample, second: Sample): Sample {
  return {
    ...second,
    ms: first.ms + second.ms,
    arrived: first.arrived + second.arrived,
    finished: first.finished + second.finished,
    busyMs: first.busyMs + second.busyMs,
    heldMs: first.heldMs + second.heldMs,
  }
}
