import assert from 'node:assert/strict'
import { readdirSync, readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { benchPath } from '../contenders.js'
import { withScratchStore } from '../elastic/play.js'
import { type Findings, median, tableOf, withSpread } from '../figures.js'
import { withHosts } from '../hosts.js'
import { MODULES } from './idlers.js'

/** V8 shrinks each thread's heap in the half minute after its last work. */
const SETTLING_MS = 30_000
const TICKS_PER_SECOND = 100

function treeOf(pid: number): number[] {
  const children = readdirSync(`/proc/${pid}/task`).flatMap(
    (thread) => readFileSync(`/proc/${pid}/task/${thread}/children`, 'latin1').match(/\d+/g) ?? [],
  )
  return [pid, ...children.flatMap((child) => treeOf(Number(child)))]
}

/** In user and system mode, with that of its children that have ended. */
function cpuSecondsOf(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'latin1').split(') ').at(-1)!.split(' ')
  return sumOf(fields.slice(11, 15).map(Number)) / TICKS_PER_SECOND
}

function residentMibOf(pid: number): number {
  return Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'latin1'))![1]) / 1024
}

function sumOf(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0)
}

/** What `watershed start` costs, in all its processes, while its modules have nothing to do. */
export function measureIdle(seconds: number, rounds: number): Promise<Findings> {
  return withScratchStore(async (watershed, store) => {
    const [shares, mibs]: [number[], number[]] = [[], []]
    const passRecord = async (): Promise<void> => {
      await watershed.write('chain-0', [{ key: 'a', sum: 0 }])
      await watershed.wait()
    }
    await watershed.add(benchPath('latency/idlers.ts'))
    await withHosts(store, [['--port', '0']], async ([host]) => {
      await passRecord()
      await sleep(SETTLING_MS)
      const tree = treeOf(host!.pid!)
      for (let round = 0; round < rounds; round++) {
        const [began, before] = [performance.now(), sumOf(tree.map(cpuSecondsOf))]
        await sleep(1000 * seconds)
        shares.push((100_000 * (sumOf(tree.map(cpuSecondsOf)) - before)) / (performance.now() - began))
        mibs.push(sumOf(tree.map(residentMibOf)))
      }
      assert.deepEqual(treeOf(host!.pid!), tree)
      await passRecord()
    })
    const results: unknown[] = []
    for await (const record of watershed.read(`chain-${MODULES}`)) results.push(record)
    assert.deepEqual(
      results,
      [1, 2].map((seen) => ({ key: 'a', sum: seen * MODULES })),
    )
    const row = ['watershed start', withSpread(shares, 1), withSpread(mibs)]
    return {
      text: `idle: ${MODULES} modules\n${tableOf(['% of a core', 'RSS, MiB'], [row])}`,
      verdicts: [{ target: 'under 2% of a core', measured: `${median(shares).toFixed(1)}%`, met: median(shares) < 2 }],
    }
  })
}
