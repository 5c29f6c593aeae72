import { simulateArrivals } from '../../dist/manager/simulator/simulate.js'
import { type Findings, mean, tableOf, within } from '../figures.js'
import { play } from './play.js'
import { worldCup } from './traffic.js'

const RANGE = { min: 1, max: 8 }
/** The traffic starts so light that nothing queues for this long. */
const CALM_MS = 20_000

/** The simulator on a stream's own history, as `simulate --stream` has it. Latency runs from when a record was stored. */
export async function replayHistory(): Promise<Findings> {
  const { stored, serviceMs, instanceSeconds } = await play(worldCup(), RANGE, RANGE.max)
  const overheadMs = mean(stored.filter(({ atMs }) => atMs < CALM_MS).map(({ latencyMs }) => latencyMs)) - serviceMs
  const meanMs = mean(stored.map(({ latencyMs }) => latencyMs))
  const model = simulateArrivals(
    stored.map(({ atMs }) => atMs),
    { ...RANGE, serviceMs, overheadMs },
  )
  const rows = [
    ['the engine', meanMs.toFixed(1), instanceSeconds.toFixed(0)],
    [
      `simulated at ${serviceMs.toFixed(1)} + ${overheadMs.toFixed(1)} ms`,
      (1000 * model.meanLatencySeconds).toFixed(1),
      model.instanceSeconds.toFixed(0),
    ],
  ]
  return {
    text: `history: auto on the World Cup traffic as it was stored\n${tableOf(['mean latency, ms', 'instance-seconds'], rows)}`,
    verdicts: [
      within("the simulator's mean latency", (1000 * model.meanLatencySeconds) / meanMs),
      within("the simulator's instance-seconds", model.instanceSeconds / instanceSeconds),
    ],
  }
}
