import { readdirSync, readFileSync } from 'node:fs'
import { join, posix, sep } from 'node:path'
import { expect, test } from 'vitest'

const SOURCE = join(import.meta.dirname, '../src')

const LANGUAGE = ['model', 'records', 'filter', 'define']
const PARTS = [...LANGUAGE, 'store', 'instance', 'connectors', 'manager', 'workflow']
const LIBRARY = [...PARTS, 'host', 'client']

/** For each folder of `src/`, the others that it may import. */
const ALLOWED: Record<string, string[]> = {
  model: [],
  records: ['model'],
  filter: ['model', 'records'],
  define: ['model', 'records', 'filter'],
  store: ['model'],
  instance: LANGUAGE,
  connectors: ['model', 'records', 'define'],
  manager: ['model'],
  workflow: [...LANGUAGE, 'connectors'],
  host: PARTS,
  client: [...PARTS, 'host'],
  cli: [...LIBRARY, 'http'],
  http: LIBRARY,
  remote: ['model', 'records'],
  testing: LIBRARY,
  'index.ts': [...LIBRARY, 'cli', 'http', 'testing'],
}

const RELATIVE_IMPORT = /\b(?:from|import)\s*\(?\s*['"](\.{1,2}\/[^'"]+)['"]/g

const roomOf = (file: string): string => file.split('/')[0]!

/** Static, dynamic and type-only imports all count. */
function wrongImports(file: string, code: string): string[] {
  const allowed = [roomOf(file), ...(ALLOWED[roomOf(file)] ?? [])]
  return Array.from(code.matchAll(RELATIVE_IMPORT), ([, path]) => posix.join(posix.dirname(file), path!))
    .filter((target) => !allowed.includes(roomOf(target)))
    .map((target) => `${file} imports ${target}`)
}

const files = readdirSync(SOURCE, { recursive: true, encoding: 'utf8' })
  .filter((file) => file.endsWith('.ts'))
  .map((file) => file.replaceAll(sep, '/'))

test('every source file lies in a folder whose imports are ruled', () => {
  expect(files).toContain('cli/main.ts')
  expect(files.filter((file) => !(roomOf(file) in ALLOWED))).toEqual([])
})

test('imports point only towards the folders below', () => {
  expect(files.flatMap((file) => wrongImports(file, readFileSync(join(SOURCE, file), 'utf8')))).toEqual([])
})

test.each([
  "import { a } from '../../host/a.js'",
  "import type {\n  A,\n} from '../../host/a.js'",
  "export * from '../../host/a.js'",
  "import '../../host/a.js'",
  "await import('../../host/a.js')",
])('an upward import is noticed in the form %j', (code) => {
  expect(wrongImports('store/sqlite/b.ts', code)).toEqual(['store/sqlite/b.ts imports host/a.js'])
})
