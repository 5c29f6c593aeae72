import { existsSync, renameSync } from 'node:fs'
import { join } from 'node:path'
import { benchPath, CACHE, type Job } from './contenders.js'
import { execute } from './measure.js'

/** The path of a file in the cache, which the command writes if it is not there. */
export function cached(name: string, command: (path: string) => string[]): string {
  const path = join(CACHE, name)
  if (existsSync(path)) return path
  console.error(`Preparing ${path}`)
  execute(command(`${path}.part`))
  renameSync(`${path}.part`, path)
  return path
}

export function generated(job: Job, unit: string, records: number): string {
  const generator = [process.execPath, benchPath('peers/generate.mjs'), job, String(records)]
  return cached(`${unit}-${records}.ndjson`, (path) => [...generator, path])
}
