import type { Sample, Situation } from '../../model/scaling.js'
import { type Level, levelOf, type Series } from './level.js'

/** What the samples say of the work that comes in. */
export interface Demand {
  /** Records a millisecond. Its `weight` is how long it has held. */
  rate: Level
  /** By how much the rate grows in a millisecond, if it has been growing steadily. */
  slope: number
  /** Busy time for a record, which is the inverse of DS2's true rate. Undefined while nothing tells. */
  service: Pick<Level, 'mean' | 'error'> | undefined
  /** The last few samples show a shift whose size is not known yet. */
  shifting: boolean
}

/** History from before the last minute is used until it holds so many. */
const ENOUGH_RECORDS = 2000
const TREND_PART_MS = 1250
const TREND_PARTS = 4
/** The whole rise, in standard errors. */
const TREND_ERRORS = 4
/** Work is reported in lumps of up to a second, so a shorter silence says nothing. */
const SILENCE_MS_MIN = 1500

export function demandOf({ samples, earlier = [], changedMsAgo }: Situation): Demand {
  const arrivals: Series = { amounts: [], weights: [], kind: 'counts', sinceChange: 0 }
  const work: Series = { amounts: [], weights: [], kind: 'durations', sinceChange: 0 }
  let [records, ageMs] = [0, 0]
  for (let at = samples.length - 1; at >= (records < ENOUGH_RECORDS ? -earlier.length : 0); at--) {
    const { ms, arrived, finished, busyMs } = at >= 0 ? samples[at]! : earlier.at(at)!
    records += finished
    if (ageMs < changedMsAgo) {
      arrivals.sinceChange++
      if (finished > 0) work.sinceChange++
    }
    ageMs += ms
    if (ms > 0) {
      arrivals.amounts.push(arrived)
      arrivals.weights.push(ms)
    }
    if (finished > 0) {
      work.amounts.push(busyMs)
      work.weights.push(finished)
    }
  }
  const rate = levelOf(arrivals)
  const service = work.amounts.length > 0 ? levelOf(work) : silenceOf(samples)
  return { rate, slope: slopeOf(arrivals, rate.noise), service, shifting: rate.points < 2 }
}

/** Records that have been worked on for so long, and are not finished, take at least that. */
function silenceOf(samples: readonly Sample[]): Demand['service'] {
  let ms = 0
  for (let at = samples.length - 1; at > 0; at--) {
    const { backlog, instances } = samples[at - 1]!
    if (backlog === 0 || instances === 0) break
    ms += samples[at]!.ms
  }
  return ms >= SILENCE_MS_MIN ? { mean: ms, error: 1 } : undefined
}

/** The least rise between the last few seconds' parts. A step lifts at most two of three, so it is no trend. */
function slopeOf({ amounts, weights }: Series, noise: number): number {
  let [at, slope, later, laterMs] = [0, Number.POSITIVE_INFINITY, 0, 0]
  let [newest, newestError] = [0, 0]
  for (let part = 0; part < TREND_PARTS; part++) {
    let [count, ms] = [0, 0]
    for (; at < amounts.length && ms < TREND_PART_MS; at++) {
      count += amounts[at]!
      ms += weights[at]!
    }
    if (ms === 0) return 0
    const error = Math.sqrt(2 * noise * (count + 1)) / ms
    if (part === 0) [newest, newestError] = [count / ms, error]
    else slope = Math.min(slope, (later - count / ms - error / 2) / ((ms + laterMs) / 2))
    later = count / ms
    laterMs = ms
  }
  return newest - later > TREND_ERRORS * newestError ? Math.max(0, slope) : 0
}
