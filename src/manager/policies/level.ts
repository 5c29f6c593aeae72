// Where a noisy series stands now. Hot: it runs twice for each module in each control interval.

/** Ratios `amounts[i] / weights[i]`, newest first. Each weight is above 0. */
export interface Series {
  amounts: number[]
  weights: number[]
  /** A count's variance grows with its mean, and a duration's with the square of its mean. */
  kind: 'counts' | 'durations'
  /** How many points are newer than the last change of count. */
  sinceChange: number
}

export interface Level {
  mean: number
  /** The standard error of the mean, as a share of it. */
  error: number
  /** How many of the newest points are at this level, and their weight. */
  points: number
  weight: number
  /** The variance, against that of Poisson counts or of exponential durations. */
  noise: number
}

/** In standard errors. High, since hundreds of places are tried, hundreds of times a minute. */
const SHIFT_ERRORS = 5
/** A shift that may have been acted on needs less, or one at the limit would come and go, and the count with it. */
const OLD_SHIFT_ERRORS = 3.75
const SHIFT_SHARE_MIN = 0.06
/** So many of the largest jumps are taken for steps and bursts, not for noise, which is then scaled back up. */
const JUMPS_SHARE = 0.04
const JUMPS_CORRECTION = 1.3
/** Until the series shows otherwise, its noise is taken to be 1. That belief weighs as much as so many points. */
const PRIOR_POINTS = 6
/** With fewer events than this to a point, neighbours differ too coarsely to show that the noise is less. */
const SPARSE_EVENTS = 2
/** A few odd records, or a few that come together, are no shift. */
const SHIFT_RECORDS_MIN = 8

/** The mean since the last shift that noise does not explain: long, and so exact, only while the series is steady. */
export function levelOf(series: Series): Level {
  const { amounts, weights, kind } = series
  const noise = noiseOf(series)
  let points = amounts.length
  for (let shift = shiftIn(series, points, noise); shift > 0; shift = shiftIn(series, points, noise)) points = shift
  // The point in which a shift fell is partly of the old level.
  if (points < amounts.length && points > 1) points--
  const [amount, weight] = [sumOf(amounts, points), sumOf(weights, points)]
  const events = kind === 'counts' ? amount : weight
  return { mean: amount / weight || 0, error: Math.sqrt(noise / Math.max(1, events)), points, weight, noise }
}

function sumOf(values: number[], count: number): number {
  let sum = 0
  for (let at = 0; at < count; at++) sum += values[at]!
  return sum
}

/** How many of the first points lie on the near side of the clearest shift among them. 0 if there is none. */
function shiftIn({ amounts, weights, kind, sinceChange }: Series, points: number, noise: number): number {
  const [amount, weight] = [sumOf(amounts, points), sumOf(weights, points)]
  const mean = amount / weight
  let [best, bestScore, nearAmount, nearWeight] = [0, 0, 0, 0]
  for (let at = 1; at < points; at++) {
    nearAmount += amounts[at - 1]!
    nearWeight += weights[at - 1]!
    const [farAmount, farWeight] = [amount - nearAmount, weight - nearWeight]
    const [near, far] = [nearAmount / nearWeight, farAmount / farWeight]
    if (Math.abs(near - far) <= SHIFT_SHARE_MIN * mean) continue
    if ((kind === 'durations' ? nearWeight : Math.max(near, far) * nearWeight) < SHIFT_RECORDS_MIN) continue
    // The likelihood ratio, which unlike a difference of means is not fooled by a few rare events.
    const score =
      kind === 'counts'
        ? 2 * (timesLog(nearAmount, near / mean) + timesLog(farAmount, far / mean))
        : -2 * (timesLog(nearWeight, near / mean) + timesLog(farWeight, far / mean))
    const errors = at > sinceChange ? OLD_SHIFT_ERRORS : SHIFT_ERRORS
    if (score > bestScore && score > errors ** 2 * noise) [best, bestScore] = [at, score]
  }
  return best
}

function timesLog(factor: number, ratio: number): number {
  return factor > 0 ? factor * Math.log(Math.max(ratio, 1e-9)) : 0
}

/** From the differences between neighbours, which a trend hardly touches. */
function noiseOf({ amounts, weights, kind }: Series): number {
  const jumps = new Float64Array(amounts.length)
  let count = 0
  for (let at = 1; at < amounts.length; at++) {
    const [a, b] = [weights[at - 1]!, weights[at]!]
    const mean = (amounts[at - 1]! + amounts[at]!) / (a + b)
    const variance = (kind === 'counts' ? mean : mean * mean) * (1 / a + 1 / b)
    if (variance > 0) jumps[count++] = (amounts[at - 1]! / a - amounts[at]! / b) ** 2 / variance
  }
  const kept = Math.max(0, count - 2 - Math.floor(amounts.length * JUMPS_SHARE))
  const sorted = jumps.subarray(0, count).sort()
  let sum = 0
  for (let at = 0; at < kept; at++) sum += sorted[at]!
  const noise = (sum * JUMPS_CORRECTION + PRIOR_POINTS) / (kept + PRIOR_POINTS)
  const weight = sumOf(weights, weights.length)
  // Between single records the differences understate it.
  if (kind === 'durations') return noise * (1 + (0.5 * weights.length) / weight)
  const events = (sumOf(amounts, amounts.length) / weight) * weights[0]!
  return Math.max(noise, Math.min(1, (SPARSE_EVENTS / events) ** 2))
}
