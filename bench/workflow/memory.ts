import assert from 'node:assert/strict'
import { availableParallelism } from 'node:os'
import { type Findings, tableOf } from '../figures.js'
import { type Ran, ROWS, repeatedTrace, runJob } from './trace.js'

/** Peak memory at one and at ten times the rows, with the median's array and without. */
export async function compareMemory(): Promise<Findings> {
  const peaks = new Map<string, Ran[]>([
    ['no-medians', []],
    ['annotated', []],
  ])
  for (const rows of [ROWS, 10 * ROWS]) {
    for (const [name, ran] of peaks) {
      ran.push(await runJob(name, availableParallelism(), { input: repeatedTrace(rows) }))
      const counts = Object.entries(ran.at(-1)!.answers).filter(([answer]) => answer.endsWith(' rows'))
      assert.equal(
        counts.reduce((sum, [, count]) => sum + count, 0),
        rows,
      )
    }
  }
  const rows = [...peaks].map(([name, ran]) => [
    name,
    ...ran.map((each) => `${each.peakRssMib.toFixed(0)} MiB, ${each.seconds.toFixed(1)} s`),
  ])
  const [once, tenfold] = peaks.get('no-medians')!
  const ratio = tenfold!.peakRssMib / once!.peakRssMib
  return {
    text: `memory: peak RSS\n${tableOf([`${ROWS.toLocaleString('en')} rows`, 'ten times'], rows)}`,
    verdicts: [{ target: 'at most 1.5 times the memory', measured: ratio.toFixed(2), met: ratio <= 1.5 }],
  }
}
