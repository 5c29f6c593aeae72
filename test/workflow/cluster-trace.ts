import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { ROOT } from '../cli/sandbox.js'

export const example = (file: string): string => join(ROOT, 'examples/cluster-trace', file)

/** Everything that the example keeps. */
export const RESULTS = ['medians', 'extremes', 'moments', 'ratios', 'means', 'verdict']

export const near = (value: number): number => expect.closeTo(value, 10)
const sum = (values: number[]): number => values.reduce((a, b) => a + b, 0)

function statisticsOf(requests: (number | null)[]) {
  const values = requests.filter((value) => value !== null).sort((a, b) => a - b)
  const count = values.length
  const mean = sum(values) / count
  const variance = sum(values.map((value) => (value - mean) ** 2)) / count
  const median = count % 2 === 1 ? values[(count - 1) / 2]! : (values[count / 2 - 1]! + values[count / 2]!) / 2
  const isOutlier = (value: number): boolean => Math.abs(value - mean) > 3 * Math.sqrt(variance)
  const moments = { count, mean: near(mean), variance: near(variance) }
  return { median, extremes: { min: values[0], max: values.at(-1) }, moments, isOutlier }
}

/** The objects of `RESULTS` for the sample, by a plain loop. */
export function resultsOfSample(): object[] {
  const lines = readFileSync(example('task-events.csv'), 'utf8').trim().split('\n')
  const rows = lines.map((line) => line.split(',').map((cell) => (cell === '' ? null : Number(cell))))
  const [cpu, memory] = [statisticsOf(rows.map((row) => row[9]!)), statisticsOf(rows.map((row) => row[10]!))]
  const ratios = rows.map((row) => {
    const [cores, bytes] = [row[9] ?? 0, row[10] ?? 0]
    return {
      event_type: row[5]!,
      ratio: bytes === 0 ? null : cores / bytes,
      above_median: cores > cpu.median && bytes > memory.median,
      at_maximum: cores === cpu.extremes.max || bytes === memory.extremes.max,
      outlier: cpu.isOutlier(cores) || memory.isOutlier(bytes),
    }
  })
  const means = [...new Set(ratios.map(({ event_type }) => event_type))].sort().map((event_type) => {
    const own = ratios.filter((each) => each.event_type === event_type)
    const valid = own.flatMap(({ ratio }) => ratio || [])
    return { event_type, rows: own.length, valid: valid.length, mean_ratio: sum(valid) / valid.length }
  })
  const ranked = means.toSorted((a, b) => a.mean_ratio - b.mean_ratio)
  return [
    ...(['median', 'extremes', 'moments'] as const).map((part) => ({ cpu: cpu[part], memory: memory[part] })),
    ...ratios,
    ...means,
    { highest: ranked.at(-1)!.event_type, lowest: ranked[0]!.event_type },
  ]
}
