/** Module code for the tests of failing calls. */
import { existsSync } from 'node:fs'
import { expect } from 'vitest'
import type { LooseRecord } from '../../dist/records/record.js'
import { eventually, type Lab } from './kit.js'

/** `note(facts)` writes down a call where no undoing reaches. `exists(name)` looks for a file in the lab. */
export const NOTES = `const note = (facts) => fs.appendFileSync(here('notes'), JSON.stringify({ ...facts, now: Date.now() }) + '\\n')
const exists = (name) => fs.existsSync(here(name))\n`

export function notesIn(lab: Lab): LooseRecord[] {
  const lines = existsSync(lab.path('notes')) ? lab.text('notes').split('\n').slice(0, -1) : []
  return lines.map((line) => JSON.parse(line))
}

export const STYLES = [
  { style: 'synchronous', pause: '', options: '' },
  { style: 'async', pause: 'await sleep(1);', options: '' },
  { style: 'concurrent', pause: 'await sleep(1);', options: 'concurrency: 4,' },
]

/** The module `job`, which counts and emits each record, and then runs `body`. It is async if that awaits. */
export const job = (body: string, options = ''): string => `${NOTES} export const job = defineModule({
  name: 'job', input: { stream: 'in', key: 'key' }, output: 'out', state: () => ({ count: 0 }), ${options}
  ${body.includes('await') ? 'async' : ''} process({ key, n }, ctx) {
    ctx.emit({ key, n, count: ++ctx.state.count })
    ${body}
  },
})\n`

/** What `job` emits if just these records succeed. */
export function counted(records: { key: string; n: number }[]): object[] {
  const counts: Record<string, number> = {}
  return records.map(({ key, n }) => {
    counts[key] = (counts[key] ?? 0) + 1
    return { key, n, count: counts[key] }
  })
}

export const deadIn = async (lab: Lab): Promise<number[]> => (await lab.column('job.dead', 'record')).map(({ n }) => n)

export const untilJobIs = (lab: Lab, state: string): Promise<void> =>
  eventually(async () => expect((await lab.status('job')).state).toBe(state))
