import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { availableParallelism, cpus } from 'node:os'
import { benchPath, MAIN } from '../contenders.js'
import { play } from '../elastic/play.js'
import { poisson } from '../elastic/traffic.js'
import { type Findings, median, percentile, tableOf, withSpread } from '../figures.js'
import { ROWS, repeatedTrace } from './trace.js'

const SECONDS = 30
/** For each core. With the host's and the writer's work, that takes about half of it. */
const RECORDS_PER_SECOND = 100

function coreTimes(): { idle: number; all: number } {
  const times = cpus().map((cpu) => cpu.times)
  const sumOf = (parts: number[]): number => parts.reduce((sum, part) => sum + part, 0)
  return { idle: sumOf(times.map(({ idle }) => idle)), all: sumOf(times.flatMap((each) => Object.values(each))) }
}

/** Runs the workflow on the store's host again and again, until the signal. */
async function keepRunning(store: string, input: string, signal: AbortSignal): Promise<void> {
  const command = [
    MAIN,
    'workflow',
    'run',
    benchPath('workflow/jobs.ts'),
    '--name',
    'annotated',
    '--arg',
    `input=${input}`,
  ]
  while (!signal.aborted) {
    const child = spawn(process.execPath, [...command, '--store', store], { stdio: 'ignore' })
    const stop = (): boolean => child.kill()
    signal.addEventListener('abort', stop)
    const [status] = await once(child, 'close')
    signal.removeEventListener('abort', stop)
    if (status !== 0 && !signal.aborted) throw new Error(`The workflow exited with ${status}.`)
  }
}

/** A stream's latency, and how busy the cores are, with and without a workflow on its host. */
export async function runBeside(rounds: number): Promise<Findings> {
  const [input, cores] = [repeatedTrace(ROWS), availableParallelism()]
  const arrivals = poisson([{ perSecond: RECORDS_PER_SECOND * cores, seconds: SECONDS }])
  const sides = ['alone', 'with a workflow'].map((name) => ({
    name,
    p50: [] as number[],
    p99: [] as number[],
    busy: [] as number[],
  }))
  for (let round = 0; round < rounds; round++) {
    for (const [index, side] of sides.entries()) {
      const { latencies } = await play(arrivals, cores, cores, 'hash', async (store, signal) => {
        const before = coreTimes()
        const running = index === 1 && keepRunning(store, input, signal)
        await once(signal, 'abort')
        const after = coreTimes()
        side.busy.push(100 - (100 * (after.idle - before.idle)) / (after.all - before.all))
        await running
      })
      side.p50.push(percentile(latencies, 0.5))
      side.p99.push(percentile(latencies, 0.99))
    }
  }
  const [alone, shared] = sides
  const [ratio, busy] = [median(shared!.p99) / median(alone!.p99), median(shared!.busy)]
  const rows = sides.map(({ name, ...figures }) => [
    name,
    ...Object.values(figures).map((values) => withSpread(values)),
  ])
  return {
    text: `beside: ${RECORDS_PER_SECOND * cores} records/s\n${tableOf(['p50, ms', 'p99, ms', 'cores busy, %'], rows)}`,
    verdicts: [
      { target: 'cores at least 90% busy', measured: `${busy.toFixed(0)}%`, met: busy >= 90 },
      { target: 'p99 at most 1.5 times that alone', measured: ratio.toFixed(2), met: ratio <= 1.5 },
    ],
  }
}
