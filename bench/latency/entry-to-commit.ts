import assert from 'node:assert/strict'
import { mkdtempSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Watershed } from 'watershed-streams'
import { watershedOn } from '../../dist/client/open.js'
import { Session } from '../../dist/client/session.js'
import { systemClock } from '../../dist/model/clock.js'
import type { Step } from '../../dist/model/step.js'
import { outlineOf } from '../../dist/records/batch/outline.js'
import { LedgerStore } from '../../dist/store/ledger/ledger-store.js'
import { openBackend } from '../../dist/store/open.js'
import type { Outcome } from '../../dist/store/store.js'
import { benchPath, CACHE } from '../contenders.js'
import { poisson } from '../elastic/traffic.js'
import { type Findings, median, percentile, tableOf, withSpread } from '../figures.js'
import { timeSyncs } from './disk.js'

const PER_SECOND = 1000
const CUSTOMERS = 1000
/** While V8 compiles the engine in each thread. These records are checked, but not timed. */
const WARM_UP_SECONDS = 10

/** The usual store, which also notes when each result's commit has returned. `storedAt` is stamped before the sync. */
class TimedStore extends LedgerStore {
  /** By offset. */
  readonly committedAt: number[] = []

  override async commit(steps: Step[]): Promise<Outcome[]> {
    const outcomes = await super.commit(steps)
    const now = performance.now()
    for (const outcome of outcomes) {
      for (const { stream, offset, count } of outcome.kind === 'committed' ? outcome.entries : [])
        for (let row = 0; stream === 'grades' && row < count; row++) this.committedAt[offset + row] = now
    }
    return outcomes
  }
}

function orderOf(id: number): { id: number; customer: string; quantity: number; cents: number } {
  return { id, customer: `customer-${(id * 7919) % CUSTOMERS}`, quantity: 1 + (id % 5), cents: 100 + (id % 997) }
}

/** Writes each record when it is due. Those that fall due during a write go together in the next. */
async function send(watershed: Watershed, dueAt: number[]): Promise<void> {
  for (let next = 0; next < dueAt.length; ) {
    const due: object[] = []
    while (dueAt[next]! <= performance.now()) due.push(orderOf(next++))
    await (due.length > 0 ? watershed.write('orders', due) : sleep(dueAt[next]! - performance.now()))
  }
}

async function check(watershed: Watershed, records: number): Promise<void> {
  const totals = new Map<string, number>()
  let id = 0
  for await (const record of watershed.read('grades')) {
    const { customer, quantity, cents } = orderOf(id)
    const spent = (totals.get(customer) ?? 0) + quantity * cents
    totals.set(customer, spent)
    assert.deepEqual(record, { id: id++, customer, spent, grade: spent >= 10_000 ? 'gold' : 'plain' })
  }
  assert.equal(id, records)
}

async function playRound(seconds: number): Promise<{ latencies: number[]; syncs: number[]; cores: number }> {
  const arrivals = poisson([{ perSecond: PER_SECOND, seconds: WARM_UP_SECONDS + seconds }])
  const scratch = mkdtempSync(join(CACHE, 'latency-'))
  const store = new TimedStore(await openBackend(join(scratch, 'store')), systemClock, outlineOf)
  const watershed = watershedOn(new Session(store))
  try {
    await watershed.add(benchPath('latency/pipeline.ts'))
    await watershed.startHost()
    while ((await watershed.modules()).some(({ state }) => state !== 'running')) await sleep(50)
    const syncs = timeSyncs(scratch)
    const began = performance.now()
    const dueAt = arrivals.map((ms) => began + ms)
    const warm = sleep(1000 * WARM_UP_SECONDS).then(() => process.cpuUsage())
    await send(watershed, dueAt)
    const { user, system } = process.cpuUsage(await warm)
    await watershed.wait()
    syncs.push(...timeSyncs(scratch))
    await check(watershed, arrivals.length)
    const latencies = dueAt.map((at, id) => store.committedAt[id]! - at)
    const first = arrivals.findIndex((ms) => ms >= 1000 * WARM_UP_SECONDS)
    return { latencies: latencies.slice(first), syncs, cores: (user + system) / 1e6 / seconds }
  } finally {
    await watershed.close()
    rmSync(scratch, { recursive: true, force: true })
  }
}

/** From when a record is due to be written until the third module's result is on the disk. */
export async function timeEntryToCommit(seconds: number, rounds: number): Promise<Findings> {
  const played: Awaited<ReturnType<typeof playRound>>[] = []
  for (let round = 0; round < rounds; round++) played.push(await playRound(seconds))
  const at = (side: 'latencies' | 'syncs', share: number): number[] =>
    played.map((round) => percentile(round[side], share))
  const figuresOf = (side: 'latencies' | 'syncs'): string[] =>
    [0.5, 0.99, 1].map((share) => withSpread(at(side, share), 2))
  const cores = withSpread(
    played.map((round) => round.cores),
    2,
  )
  const rows = [
    ['entry to commit', ...figuresOf('latencies')],
    ["the disk's sync", ...figuresOf('syncs')],
  ]
  const [p50, p99] = [median(at('latencies', 0.5)), median(at('latencies', 0.99))]
  return {
    text: `latency: three modules, ${PER_SECOND} records/s, on ${cores} cores\n${tableOf(['p50, ms', 'p99, ms', 'most, ms'], rows)}`,
    verdicts: [
      { target: 'p50 under 5 ms', measured: `${p50.toFixed(2)} ms`, met: p50 < 5 },
      { target: 'p99 under 25 ms', measured: `${p99.toFixed(2)} ms`, met: p99 < 25 },
    ],
  }
}
