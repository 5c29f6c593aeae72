import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import type { TestProject } from 'vitest/node'
import { howToGet, INSTALLED, LEFT_OUT, programsOf, type ServerKind } from './programs.js'

const KINDS: ServerKind[] = ['postgresql', 'mongodb']

/** Installs the servers that this run needs and lacks, and at its end names the suites that went without. */
export default function setup({ vitest }: TestProject): () => void {
  const needed = vitest.state.getPaths().some((file) => /describeWith|\/servers\//.test(readFileSync(file, 'utf8')))
  if (needed) for (const kind of KINDS) if (!programsOf(kind)) install(kind)

  return () => {
    const leftOut = vitest.state.getTestModules().flatMap((file) =>
      Array.from(file.children.allSuites())
        .filter((suite) => suite.name.endsWith(LEFT_OUT))
        .map((suite) => `  ${file.relativeModuleId}: ${suite.fullName.replace(LEFT_OUT, '')}`),
    )
    if (leftOut.length === 0) return
    const advice = KINDS.filter((kind) => !programsOf(kind)).map(howToGet)
    console.warn(['NOT TESTED, for want of a database server:', ...leftOut, ...advice, ''].join('\n'))
  }
}

function install(kind: ServerKind): void {
  const installer = ['micromamba', 'mamba', 'conda'].find((name) => spawnSync(name, ['--version']).status === 0)
  if (!installer) return
  console.log(`Installing ${kind} from conda-forge in ${INSTALLED}`)
  const verb = existsSync(join(INSTALLED, 'conda-meta')) ? 'install' : 'create'
  const wanted = kind === 'postgresql' ? 'postgresql>=15' : kind
  const options = ['--yes', '--quiet', '--prefix', INSTALLED, '--override-channels', '--channel', 'conda-forge']
  spawnSync(installer, [verb, ...options, wanted], { stdio: ['ignore', 'inherit', 'inherit'] })
}
