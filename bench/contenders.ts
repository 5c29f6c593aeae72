import { join } from 'node:path'

export interface Files {
  input: string
  output: string
  /** An empty folder on disk, for this run alone. */
  scratch: string
}

export interface Contender {
  name: string
  command(files: Files): string[]
}

export const benchPath = (...parts: string[]): string => join(import.meta.dirname, ...parts)

export const floor: Contender = {
  name: 'floor',
  command: ({ input, output }) => [process.execPath, benchPath('peers/floor.mjs'), 'wordcount', input, output],
}

export const watershed: Contender = {
  name: 'Watershed',
  command: ({ input, output, scratch }) => [
    ...[process.execPath, benchPath('../dist/cli/main.js'), 'run', benchPath('wordcount.ts')],
    ...['--store', join(scratch, 'store'), '--arg', `input=${input}`, '--arg', `output=${output}`],
  ],
}

export const flinks: Contender[] = [1, 2].map((parallelism) => ({
  name: `Flink, parallelism ${parallelism}`,
  command: ({ input, output }) => [benchPath('peers/flink/run.sh'), 'wordcount', input, output, String(parallelism)],
}))
