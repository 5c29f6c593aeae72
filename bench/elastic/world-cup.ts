import type { Instances } from 'watershed-streams'
import { simulateArrivals } from '../../dist/manager/simulator/simulate.js'
import { type Findings, mean, percentile, tableOf, type Verdict, within } from '../figures.js'
import { type Played, play } from './play.js'
import { worldCup } from './traffic.js'

const SLOW_MS = 200
/** Until its instances are this busy, evenly spaced records do not queue. */
const CALM_SHARE = 0.85
const RANGE = { min: 1, max: 8 }
const SIDES: Record<string, Instances> = {
  '4 fixed': 4,
  auto: RANGE,
  'buffer: 10': { ...RANGE, buffer: 10 },
  'latency: 100ms': { ...RANGE, latency: '100ms' },
}

interface Figures {
  meanMs: number
  p99Ms: number
  slowShare: number
  instanceSeconds: number
  changes: number
}

function atMost(target: string, ratio: number, most: number): Verdict {
  return { target, measured: `${ratio.toFixed(2)} times`, met: ratio <= most }
}

function figuresOf({ latencies, instanceSeconds, changes }: Played): Figures {
  const slowShare = latencies.filter((ms) => ms > SLOW_MS).length / latencies.length
  return {
    meanMs: mean(latencies),
    p99Ms: percentile(latencies, 0.99),
    slowShare,
    instanceSeconds,
    changes: changes.length,
  }
}

function simulated(arrivals: number[], setting: { serviceMs: number; overheadMs?: number }): Figures {
  const { meanLatencySeconds, p99LatencySeconds, ...rest } = simulateArrivals(arrivals, {
    ...RANGE,
    ...setting,
    slowMs: SLOW_MS,
  })
  return { meanMs: 1000 * meanLatencySeconds, p99Ms: 1000 * p99LatencySeconds, ...rest }
}

/** What this machine takes for a record, and beside it, as the fixed side shows where nothing queues. */
function timesOf({ serviceMs, latencies }: Played, arrivals: number[]): { serviceMs: number; overheadMs: number } {
  const perSecond = (at: number): number => arrivals.filter((each) => each >= at && each < at + 1000).length
  const seconds = Array.from({ length: Math.ceil(arrivals.at(-1)! / 1000) }, (_, second) => perSecond(1000 * second))
  const firstQueue = seconds.findIndex((records) => records * serviceMs > CALM_SHARE * 4 * 1000)
  const calm = latencies.filter((_, id) => arrivals[id]! < 1000 * firstQueue)
  return { serviceMs, overheadMs: mean(calm) - serviceMs }
}

/** Twelve hours of the 1998 World Cup's web traffic in three minutes, with 10 ms of waiting for each record. */
export async function playWorldCup(): Promise<Findings> {
  const arrivals = worldCup()
  const plays = new Map<string, Played>()
  for (const [name, instances] of Object.entries(SIDES)) {
    plays.set(name, await play(arrivals, instances, RANGE.max))
    console.error(name, JSON.stringify(figuresOf(plays.get(name)!)))
  }
  const sides = new Map([...plays].map(([name, played]) => [name, figuresOf(played)]))
  const [fixed, auto] = [sides.get('4 fixed')!, sides.get('auto')!]
  const times = timesOf(plays.get('4 fixed')!, arrivals)
  const model = simulated(arrivals, times)
  sides.set(`auto, simulated at ${times.serviceMs.toFixed(1)} + ${times.overheadMs.toFixed(1)} ms`, model)
  sides.set('auto, simulated by default', simulated(arrivals, { serviceMs: 10 }))
  const rows = [...sides].map(([name, { meanMs, p99Ms, slowShare, instanceSeconds, changes }]) => [
    name,
    ...[meanMs.toFixed(1), p99Ms.toFixed(0), (100 * slowShare).toFixed(2), instanceSeconds.toFixed(0), String(changes)],
  ])
  const table = tableOf(['mean latency, ms', 'p99', `% over ${SLOW_MS} ms`, 'instance-seconds', 'changes'], rows)
  return {
    text: `worldcup: ${arrivals.length.toLocaleString('en')} records\n${table}\nEach record was answered once.`,
    verdicts: [
      atMost('at most half the mean latency of 4 fixed', auto.meanMs / fixed.meanMs, 0.5),
      atMost(`at most a quarter of their share over ${SLOW_MS} ms`, auto.slowShare / fixed.slowShare, 0.25),
      atMost('no more instance-seconds', auto.instanceSeconds / fixed.instanceSeconds, 1),
      within("the simulator's mean latency", model.meanMs / auto.meanMs),
      within("the simulator's instance-seconds", model.instanceSeconds / auto.instanceSeconds),
    ],
  }
}
