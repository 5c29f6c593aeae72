import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { globSync } from 'tinyglobby'
import { reportOf, UsageError } from '../../model/errors.js'
import { ENGINE_FOLDER, engine, packEngine } from './engine-package.js'

const TEMPLATE = join(ENGINE_FOLDER, 'template')
const TARBALL = `vendor/${engine.name}-${engine.version}.tgz`
const TOOLS = ['@types/node', 'tsx', 'typescript']

export interface Starter {
  written: string[]
  /** Files of the starter's names that were there already. */
  kept: string[]
  /** The commands that install what it needs. */
  setUp: string[]
}

export function writeStarter(dir: string): Starter {
  const starter: Starter = { written: [], kept: [], setUp: ['npm install'] }
  try {
    const own = existsSync(join(dir, 'package.json')) ? readFileSync(join(dir, 'package.json'), 'utf8') : undefined
    const lacks = (name: string): boolean => !own?.includes(`"${name}"`)
    const files = new Map<string, string | Uint8Array>([['package.json', manifestFor(dir)], ...templateFiles()])
    if (lacks(engine.name)) files.set(TARBALL, packEngine())
    for (const [name, contents] of files) starter[writeNew(join(dir, name), contents) ? 'written' : 'kept'].push(name)
    if (own !== undefined && lacks(engine.name)) starter.setUp = [`npm install ./${TARBALL}`]
    if (own !== undefined && TOOLS.some(lacks))
      starter.setUp.push(`npm install --save-dev ${TOOLS.filter(lacks).join(' ')}`)
    return starter
  } catch (error) {
    throw new UsageError(
      `The project cannot be written in "${dir}" (${reportOf(error).message}). Give a folder that you may write.`,
    )
  }
}

function templateFiles(): [string, Uint8Array][] {
  // npm leaves any .gitignore out of a package.
  return globSync('**', { cwd: TEMPLATE })
    .sort()
    .map((name) => [name === 'gitignore' ? '.gitignore' : name, readFileSync(join(TEMPLATE, name))])
}

function manifestFor(dir: string): string {
  const words = basename(resolve(dir))
    .toLowerCase()
    .match(/[a-z\d]+/g)
    ?.join('-')
  const manifest = {
    // A package cannot depend on one of its own name.
    name: words === undefined || words === engine.name ? 'watershed-project' : words,
    private: true,
    type: 'module',
    engines: engine.engines,
    scripts: { dev: 'watershed dev', test: 'tsx --test test/*.test.ts', typecheck: 'tsc' },
    dependencies: { [engine.name]: `file:${TARBALL}` },
    devDependencies: Object.fromEntries(TOOLS.map((tool) => [tool, engine.devDependencies[tool]])),
  }
  return `${JSON.stringify(manifest, null, 2)}\n`
}

function writeNew(path: string, contents: string | Uint8Array): boolean {
  mkdirSync(dirname(path), { recursive: true })
  try {
    writeFileSync(path, contents, { flag: 'wx' })
    return true
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false
    throw error
  }
}
