import Table from 'cli-table3'
import { type Contender, flinks, floor, watershed } from './contenders.js'
import type { Measurement } from './measure.js'

export interface Round extends Measurement {
  /** The whole process on a ten-line input: the cost of starting and stopping. */
  tenLineSeconds: number
}

export interface Results {
  tweets: number
  rounds: Map<Contender, Round[]>
}

export interface Verdict {
  target: string
  measured: string
  met: boolean
}

function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b)
  const middle = (sorted.length - 1) / 2
  return (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2
}

function withSpread(values: number[], digits = 0): string {
  const shown = (value: number): string =>
    value.toLocaleString('en', { minimumFractionDigits: digits, maximumFractionDigits: digits })
  return `${shown(median(values))} (${shown(Math.min(...values))}–${shown(Math.max(...values))})`
}

const ratesOf = (results: Results, contender: Contender): number[] =>
  results.rounds.get(contender)!.map(({ seconds }) => results.tweets / seconds)

const peaksOf = (results: Results, contender: Contender): number[] =>
  results.rounds.get(contender)!.map(({ peakRssMib }) => peakRssMib)

const startUpsOf = (results: Results, contender: Contender): number[] =>
  results.rounds.get(contender)!.map(({ tenLineSeconds }) => tenLineSeconds)

export function tableOf(results: Results): string {
  const table = new Table({
    head: ['median (range)', 'tweets/s, whole process', 'peak RSS, MiB', 'ten lines, s', 'rate to floor'],
    colAligns: ['left', 'right', 'right', 'right', 'right'],
    style: { head: [], border: [], compact: true },
  })
  for (const contender of results.rounds.keys()) {
    const rates = ratesOf(results, contender)
    const toFloor = median(rates) / median(ratesOf(results, floor))
    const [peaks, startUps] = [peaksOf(results, contender), startUpsOf(results, contender)]
    table.push([contender.name, withSpread(rates), withSpread(peaks), withSpread(startUps, 2), toFloor.toFixed(2)])
  }
  return table.toString()
}

/** Flink gets its better parallelism for each target. */
export function judge(results: Results): Verdict[] {
  const flinkRate = Math.max(...flinks.map((flink) => median(ratesOf(results, flink))))
  const flinkPeak = Math.min(...flinks.map((flink) => median(peaksOf(results, flink))))
  const flinkStartUp = Math.min(...flinks.map((flink) => median(startUpsOf(results, flink))))
  const startUp = median(startUpsOf(results, watershed))
  const rate = median(ratesOf(results, watershed)) / flinkRate
  const memory = median(peaksOf(results, watershed)) / flinkPeak
  return [
    { target: "at least 1.3 times Flink's better rate", measured: `${rate.toFixed(2)} times`, met: rate >= 1.3 },
    { target: 'less memory than Flink', measured: `${memory.toFixed(2)} times`, met: memory < 1 },
    {
      target: 'a ten-line job in under a second',
      measured: `${startUp.toFixed(2)} s, ${(startUp / flinkStartUp).toFixed(2)} times Flink's`,
      met: startUp < 1,
    },
  ]
}
