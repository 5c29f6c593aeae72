import { exponential, seeded } from './random.js'

/** Arrivals that can be played any number of times. */
export interface Load {
  /** In milliseconds from the start, in order. */
  times: Iterable<number>
  /** Both may be estimates. */
  records: number
  ms: number
}

export function poissonLoad(perSecond: number, records: number, seed: number): Load {
  function* times(): Generator<number> {
    const random = seeded(seed, 0)
    for (let at = 0, made = 0; made < records; made++) {
      at += exponential(random, 1000 / perSecond)
      yield at
    }
  }
  return { times: { [Symbol.iterator]: times }, records, ms: (records / perSecond) * 1000 }
}

/** `counts[i]` records came at `times[i]`, or spread over the period that starts then. Times are in order. */
export interface Recording {
  times: ArrayLike<number>
  counts: ArrayLike<number>
  periodMs: number
}

/** Plays a recording `speed` times as fast, with `scale` times the records. Fractions of a record are carried on. */
export function recordedLoad({ times, counts, periodMs }: Recording, speed = 1, scale = 1): Load {
  const first = times[0] ?? 0
  function* arrivals(): Generator<number> {
    let owed = 0.5
    for (let row = 0; row < times.length; row++) {
      owed += counts[row]! * scale
      const count = Math.floor(owed)
      owed -= count
      const ms = Math.min(periodMs, (times[row + 1] ?? Number.POSITIVE_INFINITY) - times[row]!)
      for (let made = 0; made < count; made++) yield (times[row]! - first + (ms * made) / count) / speed
    }
  }
  let total = 0
  for (let row = 0; row < counts.length; row++) total += counts[row]!
  return {
    times: { [Symbol.iterator]: arrivals },
    records: Math.round(total * scale),
    ms: ((times[times.length - 1] ?? 0) - first + periodMs) / speed,
  }
}
