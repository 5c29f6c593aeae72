import { existsSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { benchPath, CACHE, floor } from '../contenders.js'
import { execute } from '../measure.js'

export interface Tweets {
  input: string
  /** The floor's counts of them. */
  expected: string
}

function cached(name: string, command: (path: string) => string[]): string {
  const path = join(CACHE, name)
  if (existsSync(path)) return path
  console.error(`Preparing ${path}`)
  execute(command(`${path}.part`))
  renameSync(`${path}.part`, path)
  return path
}

export function tweetsOf(count: number): Tweets {
  const generator = [process.execPath, benchPath('peers/generate.mjs'), 'wordcount', String(count)]
  const input = cached(`tweets-${count}.ndjson`, (path) => [...generator, path])
  const expected = cached(`counts-${count}.ndjson`, (output) =>
    floor.command('wordcount', { input, output, scratch: CACHE }),
  )
  return { input, expected }
}
