import { type Contender, flinks, watershed } from './contenders.js'
import { type Findings, median, tableOf, type Verdict, withSpread } from './figures.js'
import type { Measurement } from './measure.js'
import type { Results } from './race.js'

type Figure = (round: Measurement, records: number) => number

const rate: Figure = ({ seconds }, records) => records / seconds
/** Watershed's start-up always counts. */
const jobRate: Figure = ({ seconds, jobSeconds }, records) => records / (jobSeconds ?? seconds)
const peak: Figure = ({ peakRssMib }) => peakRssMib

function figuresOf({ rounds, records }: Results, contender: Contender, figure: Figure): number[] {
  return rounds.get(contender)!.map((round) => figure(round, records))
}

/** Flink gets its better parallelism for each figure. */
function toFlink(results: Results, figure: Figure, better: (...values: number[]) => number): number {
  const medianOf = (contender: Contender): number => median(figuresOf(results, contender, figure))
  return medianOf(watershed) / better(...flinks.map(medianOf))
}

export function wholeProcessTargets(results: Results): Verdict[] {
  const [speed, memory] = [toFlink(results, rate, Math.max), toFlink(results, peak, Math.min)]
  return [
    { target: "twice Flink's better rate", measured: `${speed.toFixed(2)} times`, met: speed >= 2 },
    { target: "at most 0.6 of Flink's memory", measured: memory.toFixed(2), met: memory <= 0.6 },
  ]
}

export function sustainedTargets(results: Results): Verdict[] {
  const speed = toFlink(results, jobRate, Math.max)
  return [
    { target: "1.2 times Flink's better job-only rate", measured: `${speed.toFixed(2)} times`, met: speed >= 1.2 },
  ]
}

export function findingsOf(results: Results, targets: (results: Results) => Verdict[]): Findings {
  const { job, unit, records, rounds } = results
  const rows = Array.from(rounds.keys(), (contender) => [
    contender.name,
    withSpread(figuresOf(results, contender, rate)),
    flinks.includes(contender) ? withSpread(figuresOf(results, contender, jobRate)) : '',
    withSpread(figuresOf(results, contender, peak)),
  ])
  const table = tableOf([`${unit}/s, whole process`, 'job only', 'peak RSS, MiB'], rows)
  return {
    text: `${job}: ${records.toLocaleString('en')} ${unit}\n${table}\nEvery output equals the floor's.`,
    verdicts: flinks.every((flink) => rounds.has(flink)) ? targets(results) : [],
  }
}
