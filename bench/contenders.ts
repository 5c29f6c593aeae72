import { join } from 'node:path'

/** A job that every contender has. */
export type Job = 'wordcount' | 'congestion'

export interface Files {
  input: string
  output: string
  /** An empty folder on disk, for this run alone. */
  scratch: string
}

export interface Contender {
  name: string
  command(job: Job, files: Files): string[]
}

export const benchPath = (...parts: string[]): string => join(import.meta.dirname, ...parts)

// Not the system's temporary folder: that may be in memory, where a commit costs nothing.
export const CACHE = benchPath('.cache')
export const MAIN = benchPath('../dist/cli/main.js')

export const floor: Contender = {
  name: 'floor',
  command: (job, { input, output }) => [process.execPath, benchPath('peers/floor.mjs'), job, input, output],
}

export function watershedOn(storeIn: (scratch: string) => string): Contender['command'] {
  return (job, { input, output, scratch }) => [
    ...[process.execPath, MAIN, 'run', benchPath(`${job}.ts`)],
    ...['--store', storeIn(scratch), '--arg', `input=${input}`, '--arg', `output=${output}`],
  ]
}

export const watershed: Contender = { name: 'Watershed', command: watershedOn((scratch) => join(scratch, 'store')) }

export const flinks: Contender[] = [1, 2].map((parallelism) => ({
  name: `Flink, parallelism ${parallelism}`,
  command: (job, { input, output }) => [benchPath('peers/flink/run.sh'), job, input, output, String(parallelism)],
}))
