import { availableParallelism } from 'node:os'
import { type Findings, mean, percentile, tableOf } from '../figures.js'
import { type Played, play } from './play.js'
import { poisson } from './traffic.js'

const AUTO = { min: 1, max: 8 }
const WARM_UP_SECONDS = 30
const STEADY_SECONDS = 300
const STEP_SECONDS = 60

const listed = ({ changes }: Played): string =>
  changes
    .map(({ atMs, from, to, reason }) => `${(atMs / 1000).toFixed(1).padStart(6)} s  ${from} to ${to}  ${reason}`)
    .join('\n')

/** Poisson arrivals, steady for five minutes, then four times as many, then as at first. */
export async function followSteps(): Promise<Findings> {
  const phases = [
    { perSecond: 120, seconds: WARM_UP_SECONDS },
    { perSecond: 120, seconds: STEADY_SECONDS },
    { perSecond: 480, seconds: STEP_SECONDS },
    { perSecond: 120, seconds: STEP_SECONDS },
  ]
  const played = await play(poisson(phases), AUTO, AUTO.max)
  const startOf = (phase: number): number =>
    1000 * phases.slice(0, phase).reduce((sum, { seconds }) => sum + seconds, 0)
  const changesIn = (phase: number): number =>
    played.changes.filter(({ atMs }) => atMs >= startOf(phase) && atMs < startOf(phase + 1)).length
  const verdict = (target: string, phase: number, least: number, most: number) => ({
    target,
    measured: `${changesIn(phase)} changes`,
    met: changesIn(phase) >= least && changesIn(phase) <= most,
  })
  return {
    text: `steps: 120 records/s of 10 ms, 480 from ${startOf(2) / 1000} s, and 120 from ${startOf(3) / 1000} s\n${listed(played)}`,
    verdicts: [
      verdict('no change in five minutes of steady load', 1, 0, 0),
      verdict('at most two after a fourfold rise', 2, 1, 2),
      verdict('at most two after a fourfold fall', 3, 1, 2),
    ],
  }
}

/** Work that needs a core, with a burst that one instance cannot keep up with. It has no target. */
export async function followSst(): Promise<Findings> {
  const cores = availableParallelism()
  const probe = await play(
    Array.from({ length: 1000 }, () => 0),
    1,
    cores,
    'sst',
  )
  const perSecond = (1000 * 1000) / Math.max(...probe.latencies)
  const arrivals = poisson([0.3, 1.2, 0.3].map((share) => ({ perSecond: share * perSecond, seconds: 20 })))
  const rows: string[][] = []
  for (const [name, instances] of [
    ['1 fixed', 1],
    [`${cores} fixed`, cores],
    [`auto, 1 to ${cores}`, { max: cores }],
  ] as const) {
    const { latencies, instanceSeconds, changes } = await play(arrivals, instances, cores, 'sst')
    rows.push([
      name,
      ...[mean(latencies), percentile(latencies, 0.99), instanceSeconds, changes.length].map((figure) =>
        figure.toFixed(0),
      ),
    ])
  }
  const table = tableOf(['mean latency, ms', 'p99', 'instance-seconds', 'changes'], rows)
  return {
    text: `sst: 20 s each at 0.3, 1.2 and 0.3 of one instance's ${perSecond.toFixed(0)} records/s\n${table}`,
    verdicts: [],
  }
}
