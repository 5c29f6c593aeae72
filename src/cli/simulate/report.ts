import { figure } from '../../manager/policies/figures.js'
import type { Setting } from '../../manager/simulator/setting.js'
import type { Trial } from '../../manager/simulator/sweep.js'
import type { Figures, Outcome } from '../../manager/simulator/tally.js'
import { print } from '../output.js'
import { printTable } from '../table.js'
import { counted, digits } from '../wording.js'
import { type Flags, policyName, sweeps } from './flags.js'
import { BUFFER } from './setting.js'

const UNITS: [name: string, seconds: number, from: number][] = [
  ['d', 86_400, 259_200],
  ['h', 3600, 10_800],
  ['min', 60, 600],
  ['s', 1, 1],
  ['ms', 1e-3, 1e-3],
  ['µs', 1e-6, 0],
]

/** The unit in which a time reads best. */
export function unitFor(seconds: number): { name: string; seconds: number } {
  const [name, length] = UNITS.find(([, , from]) => (seconds || 1e-3) >= from)!
  return { name, seconds: length }
}

export function time(seconds: number): string {
  const unit = unitFor(seconds)
  return `${figure(seconds / unit.seconds)} ${unit.name}`
}

const percent = (share: number): string => `${(share * 100).toFixed(2)}%`
const amount = (value: number): string => (value < 1000 ? figure(value) : digits(value))

/** What was simulated: the policy, and then the conditions. */
export function headingOf(flags: Flags, setting: Setting): [string, string] {
  const { min, max, intervalMs, startupMs, overheadMs, serviceMs, distribution, queue, slowMs } = setting
  const name = policyName(flags)
  const detail = {
    buffer: sweeps(flags) ? ' by size' : ` of ${flags.buffer ?? BUFFER}`,
    latency: ` of ${time(slowMs / 1000)}`,
  }
  const counts =
    min === max ? counted(min, 'instance') : `${min} ${Number.isFinite(max) ? `to ${max}` : 'or more'} instances`
  const conditions = [
    `${time(serviceMs / 1000)} a record (${distribution})`,
    queue === 'shared' ? 'one queue' : 'a queue each',
    min < max && (intervalMs > 0 ? `decisions every ${time(intervalMs / 1000)}` : 'instant decisions'),
    min < max && (startupMs > 0 ? `${time(startupMs / 1000)} to start` : 'instant starts'),
    overheadMs > 0 && `${time(overheadMs / 1000)} in the store`,
  ]
  const policy = `Policy ${name}${name === 'buffer' || name === 'latency' ? detail[name] : ''}, ${counts}`
  return [policy, conditions.filter(Boolean).join(', ')]
}

export function figuresOf({ timeline: _timeline, decisions: _decisions, ...figures }: Outcome): Figures {
  return figures
}

export async function printOutcome(run: Outcome, { slowMs }: Setting): Promise<void> {
  const latencies = {
    mean: run.meanLatencySeconds,
    p50: run.p50LatencySeconds,
    p95: run.p95LatencySeconds,
    p99: run.p99LatencySeconds,
    max: run.maxLatencySeconds,
  }
  const lines = {
    load: `${counted(run.records, 'record')} in ${time(run.seconds)}`,
    wait: `mean ${time(run.meanWaitSeconds)}`,
    latency: Object.entries(latencies)
      .map(([name, seconds]) => `${name} ${time(seconds)}`)
      .join(', '),
    [`over ${time(slowMs / 1000)}`]: percent(run.slowShare),
    instances: `mean ${figure(run.meanInstances)}, max ${run.maxInstances}, ${counted(run.changes, 'change')}`,
    utilisation: percent(run.utilisation),
    'instance-seconds': amount(run.instanceSeconds),
  }
  for (const [name, text] of Object.entries(lines)) await print(`${name.padEnd(18)}${text}\n`)
}

export async function printDecisions({ decisions, changes }: Outcome): Promise<void> {
  await printTable<Outcome['decisions'][number]>(
    [
      { title: 'at (s)', alignRight: true, cell: ({ atSeconds }) => atSeconds.toFixed(2) },
      { title: 'instances', alignRight: true, cell: ({ instances }) => String(instances) },
      { title: 'reason', cell: ({ reason }) => reason },
    ],
    decisions,
  )
  if (changes > decisions.length) await print(`And ${counted(changes - decisions.length, 'later change')}.\n`)
}

export function printTrials(trials: readonly Trial[]): Promise<void> {
  const cells: Record<string, (trial: Trial) => string> = {
    buffer: ({ buffer }) => String(buffer),
    'mean wait': ({ outcome }) => time(outcome.meanWaitSeconds),
    'p95 latency': ({ outcome }) => time(outcome.p95LatencySeconds),
    'mean instances': ({ outcome }) => outcome.meanInstances.toFixed(3),
    max: ({ outcome }) => String(outcome.maxInstances),
    utilisation: ({ outcome }) => percent(outcome.utilisation),
    'instance-seconds': ({ outcome }) => amount(outcome.instanceSeconds),
  }
  return printTable(
    Object.entries(cells).map(([title, cell]) => ({ title, cell, alignRight: true })),
    trials,
  )
}

export function recommendation(trials: readonly Trial[], best: Trial | undefined, waitMs: number): string {
  const goal = `a mean wait of at most ${time(waitMs / 1000)}`
  if (best) {
    const { meanWaitSeconds, instanceSeconds } = best.outcome
    const cost = `${time(meanWaitSeconds)}, for ${amount(instanceSeconds)} instance-seconds`
    return `A buffer of ${best.buffer} is the cheapest with ${goal}: ${cost}.`
  }
  const nearest = trials.reduce((a, b) => (b.outcome.meanWaitSeconds < a.outcome.meanWaitSeconds ? b : a))
  const fact = `The nearest is ${nearest.buffer}, with ${time(nearest.outcome.meanWaitSeconds)}`
  return `No buffer size that was tried gives ${goal}. ${fact}. Try a higher --min or --max, or --policy auto.`
}
