// Arrival times, in milliseconds from the start.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { gunzipSync } from 'node:zlib'

const MINUTE_MS = 250
const DIVISOR = 1800

/** From 1998-06-30 12:00 to midnight. Each minute's records are spread evenly over its time. */
export function worldCup(): number[] {
  const folder = process.env.WATERSHED_DATA
  if (!folder) throw new Error('Set WATERSHED_DATA to a folder with arrivals/worldcup98-per-minute.csv.gz.')
  const lines = gunzipSync(readFileSync(join(folder, 'arrivals/worldcup98-per-minute.csv.gz')))
    .toString()
    .split('\n')
  const minutes = lines.filter((line) => line >= '1998-06-30 12:00' && line < '1998-07-01')
  return minutes.flatMap((line, minute) => {
    const count = Math.round(Number(line.split(',')[1]) / DIVISOR)
    return Array.from({ length: count }, (_, index) => (minute + (index + 0.5) / count) * MINUTE_MS)
  })
}

/** Poisson arrivals at each rate in turn, the same in every run. */
export function poisson(phases: { perSecond: number; seconds: number }[]): number[] {
  const times: number[] = []
  let [seed, from] = [1, 0]
  for (const { perSecond, seconds } of phases) {
    for (let at = from; at < from + seconds * 1000; at += (1000 * Math.log(2147483647 / seed)) / perSecond) {
      times.push(at)
      seed = (seed * 48271) % 2147483647
    }
    from += seconds * 1000
  }
  return times
}
