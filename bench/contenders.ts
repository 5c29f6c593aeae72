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

/** `job` is the path of a module file in this folder, with no extension. */
export function runCommand(job: string, store: string, input: string, output: string): string[] {
  const flags = ['--store', store, '--arg', `input=${input}`, '--arg', `output=${output}`]
  return [process.execPath, MAIN, 'run', benchPath(`${job}.ts`), ...flags]
}

export function watershedOn(storeIn: (scratch: string) => string): Contender['command'] {
  return (job, { input, output, scratch }) => runCommand(job, storeIn(scratch), input, output)
}

export const watershed: Contender = { name: 'Watershed', command: watershedOn((scratch) => join(scratch, 'store')) }

export const flinks: Contender[] = [1, 2].map((parallelism) => ({
  name: `Flink, parallelism ${parallelism}`,
  command: (job, { input, output }) => [benchPath('peers/flink/run.sh'), job, input, output, String(parallelism)],
}))
