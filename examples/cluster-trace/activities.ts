// What each activity does. None of it knows how it is made parallel.
import { quickselect } from 'd3-array'
import type { ActivityContext, GroupContext, Objects } from 'watershed-streams'

// biome-ignore lint/suspicious/noExplicitAny: objects are untyped, as they are on a stream that is given by name
type Row = Record<string, any>

export function load(event: Row, { emit }: ActivityContext): void {
  emit(event)
}

export function medians(events: Objects, { emit }: ActivityContext): void {
  const values = new Float64Array(events.length)
  const medianOf = (field: string): number | null => {
    let count = 0
    for (const event of events) if (event[field] !== null) values[count++] = event[field]
    if (count === 0) return null
    const middle = (place: number): number => quickselect(values, place, 0, count - 1)[place]!
    return (middle((count - 1) >> 1) + middle(count >> 1)) / 2
  }
  emit({ cpu: medianOf('cpu_request'), memory: medianOf('memory_request') })
}

/** Shows each request that is not empty to a summary of its own resource. */
function summarise<Summary>(events: Iterable<Row>, first: Summary, add: (summary: Summary, value: number) => void) {
  const [cpu, memory] = [{ ...first }, { ...first }]
  for (const { cpu_request, memory_request } of events) {
    if (cpu_request !== null) add(cpu, cpu_request)
    if (memory_request !== null) add(memory, memory_request)
  }
  return { cpu, memory }
}

export function extremes(events: Iterable<Row>, { emit }: ActivityContext): void {
  emit(
    summarise(events, { min: Number.POSITIVE_INFINITY, max: Number.NEGATIVE_INFINITY }, (range, value) => {
      range.min = Math.min(range.min, value)
      range.max = Math.max(range.max, value)
    }),
  )
}

/** By Welford's method, which needs one pass. */
export function moments(events: Iterable<Row>, { emit }: ActivityContext): void {
  emit(
    summarise(events, { count: 0, mean: 0, variance: 0 }, (sofar, value) => {
      const step = value - sofar.mean
      sofar.mean += step / ++sofar.count
      sofar.variance += (step * (value - sofar.mean) - sofar.variance) / sofar.count
    }),
  )
}

export function ratio(event: Row, { emit, uses }: ActivityContext): void {
  const cpu = event.cpu_request ?? 0
  const memory = event.memory_request ?? 0
  const [median, range, spread] = [uses.medians[0], uses.extremes[0], uses.moments[0]]
  emit({
    event_type: event.event_type,
    ratio: memory === 0 ? null : cpu / memory,
    above_median: cpu > median.cpu && memory > median.memory,
    at_maximum: cpu === range.cpu.max || memory === range.memory.max,
    outlier: isOutlier(cpu, spread.cpu) || isOutlier(memory, spread.memory),
  })
}

/** More than three standard deviations from the mean. */
function isOutlier(value: number, { mean, variance }: Row): boolean {
  return (value - mean) ** 2 > 9 * variance
}

export function meanRatio(ratios: Iterable<Row>, { key, emit }: GroupContext): void {
  let [rows, valid, sum] = [0, 0, 0]
  for (const { ratio } of ratios) {
    rows++
    if (ratio === null || ratio === 0) continue
    valid++
    sum += ratio
  }
  emit({ event_type: key.event_type, rows, valid, mean_ratio: valid === 0 ? null : sum / valid })
}

export function verdict(means: Iterable<Row>, { emit }: ActivityContext): void {
  const ranked = [...means].filter(({ valid }) => valid > 0).sort((a, b) => a.mean_ratio - b.mean_ratio)
  emit({ highest: ranked.at(-1)?.event_type ?? null, lowest: ranked[0]?.event_type ?? null })
}
