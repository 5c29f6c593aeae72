/** Module code and plain loops for the tests of event time. */
import { groupBy, randomFrom, range } from './kit.js'

export const T0 = Date.UTC(2024, 0, 1)

export interface Reading {
  key: string
  n: number
  at: number
}

export interface Result {
  key: string
  start: number
  end: number
  ns: number[]
}

/** The stream `in`, which never goes idle unless `options` say so. */
export const timed = (options = 'lateness: 0', name = 'in'): string =>
  `export const stream_${name} = defineStream({ name: '${name}', time: 'at', idle: '1h', ${options} })\n`

/** A window that lists its records' numbers, and writes them to the stream `<name>-out`. */
export const listing = (name: string, window: object, options = ''): string => `export const ${name} = defineWindow({
  name: '${name}', input: { stream: 'in', key: 'key' }, output: '${name}-out', window: ${JSON.stringify(window)},
  initial: () => [], add: (ns, { n }) => [...ns, n], merge: (a, b) => [...a, ...b],
  result: (ns, { key, start, end, emit }) => emit({ key, start, end, ns: ns.toSorted((a, b) => a - b) }), ${options}
})\n`

export const SECONDS = listing('seconds', { size: '1s' })

/** Readings of one key, each numbered by its milliseconds after `T0`. */
export const at = (...times: number[]): Reading[] => times.map((n) => ({ key: 'a', n, at: T0 + n }))

/** About 10 ms apart and up to 200 ms out of order, on a grid, so that many fall on an edge. */
export function disordered(seed: number, count: number): Reading[] {
  const random = randomFrom(seed)
  const below = (limit: number): number => Math.floor(random() * limit)
  return range(count).map((n) => ({ key: `k${below(7)}`, n, at: T0 + 10 * (n - below(20)) }))
}

export function splitLate(readings: Reading[], latenessMs: number): { onTime: Reading[]; late: Reading[] } {
  const split = { onTime: [] as Reading[], late: [] as Reading[] }
  let latest = Number.NEGATIVE_INFINITY
  for (const reading of readings) {
    split[reading.at < latest - latenessMs ? 'late' : 'onTime'].push(reading)
    latest = Math.max(latest, reading.at)
  }
  return split
}

export function ordered<R extends { key?: string; start?: number }>(results: R[]): R[] {
  return results.toSorted((a, b) => a.key!.localeCompare(b.key!) || a.start! - b.start!)
}

const resultOf = (held: Reading[], start: number, end: number): Result => ({
  key: held[0]!.key,
  start,
  end,
  ns: held.map(({ n }) => n).sort((a, b) => a - b),
})

function forEachKey(readings: Reading[], results: (own: Reading[]) => Result[]): Result[] {
  return ordered(groupBy(readings, ({ key }) => key).flatMap(results))
}

export function timeWindows(readings: Reading[], size: number, every = size): Result[] {
  return forEachKey(readings, (own) => {
    const times = own.map(({ at }) => at)
    const results: Result[] = []
    const first = Math.floor((Math.min(...times) - size) / every) * every
    for (let start = first; start <= Math.max(...times); start += every) {
      const held = own.filter(({ at }) => at >= start && at < start + size)
      if (held.length > 0) results.push(resultOf(held, start, start + size))
    }
    return results
  })
}

export function sessions(readings: Reading[], gap: number): Result[] {
  return forEachKey(readings, (own) => {
    const runs: Reading[][] = []
    for (const reading of own.toSorted((a, b) => a.at - b.at)) {
      const last = runs.at(-1)
      if (last && reading.at < last.at(-1)!.at + gap) last.push(reading)
      else runs.push([reading])
    }
    return runs.map((held) => resultOf(held, held[0]!.at, held.at(-1)!.at + gap))
  })
}

/** The full ones only. */
export function countWindows(readings: Reading[], count: number, every = count): Result[] {
  return forEachKey(readings, (own) =>
    range(Math.max(0, own.length - count + 1))
      .filter((start) => start % every === 0)
      .map((start) => resultOf(own.slice(start, start + count), start, start + count)),
  )
}
