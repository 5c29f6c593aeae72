import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { CACHE } from './contenders.js'
import { execute } from './measure.js'

/** The path of a peer's program in the folder that `variable` names, where it is installed if it is missing. */
export function condaProgram(variable: string, program: string, packageName = program): string {
  const prefix = process.env[variable] ?? join(CACHE, `${program}-env`)
  const path = join(prefix, 'bin', program)
  if (!existsSync(path))
    execute([
      'micromamba',
      'create',
      '--yes',
      '--prefix',
      prefix,
      '--override-channels',
      '-c',
      'conda-forge',
      packageName,
    ])
  return path
}
