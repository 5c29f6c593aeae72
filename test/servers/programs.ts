import { execFileSync } from 'node:child_process'
import { existsSync, readdirSync, realpathSync } from 'node:fs'
import { type AddressInfo, createServer } from 'node:net'
import { delimiter, dirname, join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'

export type ServerKind = 'postgresql' | 'mongodb'

/** Where `npm test` installs the servers that the machine lacks. */
export const INSTALLED = fileURLToPath(new URL('../../.servers', import.meta.url))
/** Ends the title of a suite that could not run. */
export const LEFT_OUT = '(left out: no server)'

const PROGRAMS = { postgresql: ['postgres', 'initdb', 'pg_ctl'], mongodb: ['mongod', 'mongos'] }
const DEBIAN = '/usr/lib/postgresql'

// Benchmarks and examples use this file too, and Vitest cannot be loaded outside a test.
const vitest = '__vitest_worker__' in globalThis ? await import('vitest') : undefined

/** The folder that holds a server's programs. */
export function programsOf(kind: ServerKind): string | undefined {
  const debian = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : []
  return [
    process.env.WATERSHED_SERVERS,
    ...(process.env.PATH ?? '').split(delimiter),
    ...debian.map((version) => join(DEBIAN, version, 'bin')),
    join(INSTALLED, 'bin'),
  ]
    .filter((folder) => folder && PROGRAMS[kind].every((program) => existsSync(join(folder, program))))
    .map((folder) => dirname(realpathSync(resolve(folder!, PROGRAMS[kind][0]!))))
    .find((folder) => kind !== 'postgresql' || postgresVersionIn(folder) >= 15)
}

function postgresVersionIn(folder: string): number {
  return Number(/\d+/.exec(execFileSync(join(folder, 'postgres'), ['--version'], { encoding: 'utf8' }))?.[0])
}

export function howToGet(kind: ServerKind): string {
  return `The programs of ${kind} were not found. Put them on the PATH, name their folder in WATERSHED_SERVERS, or install micromamba, with which "npm test" fetches them.`
}

/** A suite that needs a server. Without one it is left out and named at the end of the run, or fails if CI is set. */
export function describeWith(kind: ServerKind, title: string, body: () => void): void {
  const { describe, test } = vitest!
  if (programsOf(kind)) describe(title, body)
  else if (!process.env.CI) describe.skip(`${title} ${LEFT_OUT}`, body)
  else {
    test(title, () => {
      throw new Error(howToGet(kind))
    })
  }
}

/** A port of the loopback address that was free a moment ago. */
export function freePort(): Promise<number> {
  return new Promise((found, failed) => {
    const server = createServer().on('error', failed)
    server.listen(0, '127.0.0.1', () => {
      const { port } = server.address() as AddressInfo
      server.close(() => found(port))
    })
  })
}
