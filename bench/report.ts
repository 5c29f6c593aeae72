import { type Contender, flinks, floor, type Job, watershed } from './contenders.js'
import { type Findings, median, tableOf, type Verdict, withSpread } from './figures.js'
import type { Results } from './race.js'

type Figure = (results: Results, contender: Contender) => number[]

const ratesOf: Figure = ({ rounds, records }, contender) =>
  rounds.get(contender)!.map(({ seconds }) => records / seconds)
const peaksOf: Figure = ({ rounds }, contender) => rounds.get(contender)!.map(({ peakRssMib }) => peakRssMib)
const startUpsOf: Figure = ({ rounds }, contender) => rounds.get(contender)!.map((round) => round.tenLineSeconds)

/** Flink gets its better parallelism for each figure. */
function toFlink(results: Results, figure: Figure, better: (...values: number[]) => number): number {
  return median(figure(results, watershed)) / better(...flinks.map((flink) => median(figure(results, flink))))
}

function fasterThanFlink(results: Results, times: number): Verdict {
  const rate = toFlink(results, ratesOf, Math.max)
  const target = `at least ${times} times Flink's better rate`
  return { target, measured: `${rate.toFixed(2)} times`, met: rate >= times }
}

function smallerThanFlink(results: Results): Verdict {
  const memory = toFlink(results, peaksOf, Math.min)
  return { target: 'less memory than Flink', measured: `${memory.toFixed(2)} times`, met: memory < 1 }
}

function quickToStart(results: Results): Verdict {
  const seconds = median(startUpsOf(results, watershed))
  const measured = `${seconds.toFixed(2)} s, ${toFlink(results, startUpsOf, Math.min).toFixed(2)} times Flink's`
  return { target: 'a ten-line job in under a second', measured, met: seconds < 1 }
}

const TARGETS: Record<Job, (results: Results) => Verdict[]> = {
  wordcount: (results) => [fasterThanFlink(results, 1.3), smallerThanFlink(results), quickToStart(results)],
  congestion: (results) => [fasterThanFlink(results, 1.5)],
}

export function findingsOf(results: Results): Findings {
  const { job, unit, records, rounds } = results
  const rows = Array.from(rounds.keys(), (contender) => [
    contender.name,
    withSpread(ratesOf(results, contender)),
    withSpread(peaksOf(results, contender)),
    withSpread(startUpsOf(results, contender), 2),
    (median(ratesOf(results, contender)) / median(ratesOf(results, floor))).toFixed(2),
  ])
  const table = tableOf([`${unit}/s, whole process`, 'peak RSS, MiB', 'ten lines, s', 'rate to floor'], rows)
  return {
    text: `${job}: ${records.toLocaleString('en')} ${unit}\n${table}\nEvery output equals the floor's.`,
    verdicts: flinks.every((flink) => rounds.has(flink)) ? TARGETS[job](results) : [],
  }
}
