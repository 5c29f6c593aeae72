import type { Instances } from 'watershed-streams'
import { simulateArrivals } from '../../dist/manager/simulator/simulate.js'
import { type Findings, mean, percentile, tableOf, type Verdict } from '../figures.js'
import { play } from './play.js'
import { worldCup } from './traffic.js'

const SLOW_MS = 200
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

function near(target: string, ratio: number): Verdict {
  return {
    target: `${target} within 20% of the engine's`,
    measured: `${ratio.toFixed(2)} times`,
    met: Math.abs(ratio - 1) <= 0.2,
  }
}

/** Twelve hours of the 1998 World Cup's web traffic in three minutes, with 10 ms of waiting for each record. */
export async function playWorldCup(): Promise<Findings> {
  const arrivals = worldCup()
  const sides = new Map<string, Figures>()
  for (const [name, instances] of Object.entries(SIDES)) {
    const { latencies, instanceSeconds, changes } = await play(arrivals, instances, RANGE.max)
    const slowShare = latencies.filter((ms) => ms > SLOW_MS).length / latencies.length
    sides.set(name, {
      meanMs: mean(latencies),
      p99Ms: percentile(latencies, 0.99),
      slowShare,
      instanceSeconds,
      changes: changes.length,
    })
    console.error(name, JSON.stringify(sides.get(name)))
  }
  const [fixed, auto] = [sides.get('4 fixed')!, sides.get('auto')!]
  const model = simulateArrivals(arrivals, { ...RANGE, serviceMs: 10, slowMs: SLOW_MS })
  const simulated = {
    meanMs: 1000 * model.meanLatencySeconds,
    p99Ms: 1000 * model.p99LatencySeconds,
    slowShare: model.slowShare,
    instanceSeconds: model.instanceSeconds,
    changes: model.changes,
  }
  const rows = [...sides.set('auto, simulated', simulated)].map(
    ([name, { meanMs, p99Ms, slowShare, instanceSeconds, changes }]) => [
      name,
      ...[
        meanMs.toFixed(1),
        p99Ms.toFixed(0),
        (100 * slowShare).toFixed(2),
        instanceSeconds.toFixed(0),
        String(changes),
      ],
    ],
  )
  const table = tableOf(['mean latency, ms', 'p99', `% over ${SLOW_MS} ms`, 'instance-seconds', 'changes'], rows)
  return {
    text: `worldcup: ${arrivals.length.toLocaleString('en')} records\n${table}\nEach record was answered once.`,
    verdicts: [
      atMost('at most half the mean latency of 4 fixed', auto.meanMs / fixed.meanMs, 0.5),
      atMost(`at most a quarter of their share over ${SLOW_MS} ms`, auto.slowShare / fixed.slowShare, 0.25),
      atMost('no more instance-seconds', auto.instanceSeconds / fixed.instanceSeconds, 1),
      near("the simulator's mean latency", simulated.meanMs / auto.meanMs),
      near("the simulator's instance-seconds", simulated.instanceSeconds / auto.instanceSeconds),
    ],
  }
}
