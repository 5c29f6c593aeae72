import { mkdtempSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { type Contender, watershed, watershedOn } from './contenders.js'
import { type Findings, median, tableOf, withSpread } from './figures.js'
import { type Race, runRace } from './race.js'

/** Linux keeps this folder in memory, where a sync costs nothing. */
const MEMORY = '/dev/shm'

/** What it costs that the streams reach the disk. */
export function costOfStoring(races: Race[], rounds: number): Findings {
  const folder = mkdtempSync(join(MEMORY, 'watershed-bench-'))
  const store = join(folder, 'store')
  const emptied = (): string => {
    rmSync(store, { recursive: true, force: true })
    return store
  }
  const inMemory: Contender = { name: 'Watershed, in memory', command: watershedOn(emptied) }
  try {
    const found = races.map((race) => {
      const results = runRace(race, rounds, [watershed, inMemory])
      const [disk, memory] = [...results.rounds.values()].map((each) => each.map(({ seconds }) => seconds))
      return { job: race.job, disk: disk!, memory: memory!, cost: median(disk!) / median(memory!) - 1 }
    })
    const rows = found.map(({ job, disk, memory }) => [job, withSpread(disk, 2), withSpread(memory, 2)])
    return {
      text: `storing\n${tableOf(['on disk, s', 'in memory, s'], rows)}\nEvery output equals the floor's.`,
      verdicts: found.map(({ job, cost }) => ({
        target: `${job}: storing costs under 10%`,
        measured: `${(100 * cost).toFixed(0)}%`,
        met: cost < 0.1,
      })),
    }
  } finally {
    rmSync(folder, { recursive: true, force: true })
  }
}
