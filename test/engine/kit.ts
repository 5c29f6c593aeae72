import { type ChildProcess, spawn } from 'node:child_process'
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { test as plainTest, vi } from 'vitest'
import { watershedOn } from '../../dist/client/open.js'
import { Session } from '../../dist/client/session.js'
import { openWatershed, type ReadOptions, type RunResult, type Watershed } from '../../dist/index.js'
import type { LooseRecord } from '../../dist/records/record.js'
import { openStore } from '../../dist/store/open.js'
import type { Store } from '../../dist/store/store.js'
import { intercept } from '../../dist/testing/stage/intercept.js'

const ROOT = join(import.meta.dirname, '../..')

export const range = (count: number, first = 0): number[] => Array.from({ length: count }, (_, index) => first + index)
export const numbered = (count: number, first = 0): { n: number }[] => range(count, first).map((n) => ({ n }))
export const ascending = (numbers: number[]): number[] => numbers.toSorted((a, b) => a - b)
export const ndjson = (records: object[]): string => records.map((each) => `${JSON.stringify(each)}\n`).join('')

export function groupBy<T>(items: T[], keyOf: (item: T) => unknown): T[][] {
  const groups = new Map<unknown, T[]>()
  for (const item of items) {
    const key = keyOf(item)
    if (!groups.has(key)) groups.set(key, [])
    groups.get(key)!.push(item)
  }
  return [...groups.values()]
}

export async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all: T[] = []
  for await (const item of items) all.push(item)
  return all
}

export const eventually = <T>(check: () => T | Promise<T>): Promise<T> =>
  vi.waitFor(check, { timeout: 40_000, interval: 20 })

/** Numbers from 0 up to 1, the same for each seed. */
export function randomFrom(seed: number): () => number {
  let state = seed
  return () => {
    state = (state + 0x9e3779b9) | 0
    const mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad)
    const hash = Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97)
    return ((hash ^ (hash >>> 15)) >>> 0) / 2 ** 32
  }
}

export interface Program {
  child: ChildProcess
  /** Standard output and standard error so far. */
  output(): string
  /** The exit status, or null after a signal. */
  ended: Promise<number | null>
}

/** A folder with a store in it. It goes when the test ends, with every host and process started in it. */
export class Lab {
  readonly folder = realpathSync(mkdtempSync(join(tmpdir(), 'watershed-engine-')))
  readonly store = this.path('store')
  ws!: Watershed
  private readonly opened: Watershed[] = []
  private readonly programs: Program[] = []

  path(name: string): string {
    return join(this.folder, name)
  }

  file(name: string, text: string): string {
    mkdirSync(dirname(this.path(name)), { recursive: true })
    writeFileSync(this.path(name), text)
    return this.path(name)
  }

  text(name: string): string {
    return readFileSync(this.path(name), 'utf8')
  }

  /**
   * Writes a module file. One line goes before `code`, and gives it the package's exports, `fs`, `sleep(ms)`,
   * `here(name)` for a path in this folder, and `gate(name)`, which resolves once that file exists.
   */
  modules(code: string, name = 'modules.ts'): string {
    const preamble = [
      "import { defineJoin, defineModule, defineSink, defineSource, defineStream } from 'watershed-streams'",
      "import { defineWindow, fileSink, fileSource } from 'watershed-streams'",
      "import * as fs from 'node:fs'",
      "import { setTimeout as sleep } from 'node:timers/promises'",
      `const here = (name) => ${JSON.stringify(this.folder)} + '/' + name`,
      'const gate = async (name) => { while (!fs.existsSync(here(name))) await sleep(5) }',
    ]
    return this.file(name, `${preamble.join('; ')};\n${code}`)
  }

  install(name: string): void {
    mkdirSync(this.path('node_modules'), { recursive: true })
    symlinkSync(join(ROOT, 'node_modules', name), this.path(`node_modules/${name}`))
  }

  /** Opens the store once more. `replace` gives methods to use in place of the real store's. */
  async open(replace?: (real: Store) => Partial<Store>): Promise<Watershed> {
    const real = replace && (await openStore(this.store))
    const ws = real
      ? watershedOn(new Session(intercept(real, replace(real))))
      : await openWatershed({ store: this.store })
    this.opened.push(ws)
    return ws
  }

  /** Writes the streams, and runs the code until all has drained. */
  async run(code: string, streams: Record<string, object[]> = {}): Promise<RunResult> {
    for (const [stream, records] of Object.entries(streams)) await this.ws.write(stream, records)
    return this.ws.run(this.modules(code))
  }

  /** Adds the code, and starts a host in this process. */
  async host(code: string): ReturnType<Watershed['startHost']> {
    await this.ws.add(this.modules(code))
    return this.ws.startHost()
  }

  /** Writes, and waits until every module has caught up. */
  async feed(stream: string, records: object[]): Promise<void> {
    await this.ws.write(stream, records)
    await this.settle()
  }

  settle(): Promise<void> {
    return this.ws.wait({ timeout: '40s' })
  }

  read(stream: string, options?: ReadOptions): Promise<LooseRecord[]> {
    return collect(this.ws.read(stream, options))
  }

  /** One field of each record. */
  async column(stream: string, field = 'n'): Promise<LooseRecord[string][]> {
    return (await this.read(stream)).map((record) => record[field])
  }

  async count(stream: string): Promise<number> {
    const [last] = await this.read(stream, { last: 1, meta: true })
    return last ? last.offset + 1 : 0
  }

  async status(module: string): Promise<Awaited<ReturnType<Watershed['modules']>>[number]> {
    return (await this.ws.modules()).find(({ name }) => name === module)!
  }

  /** Starts the `watershed` command on this store. */
  command(...args: string[]): Program {
    return this.node(join(ROOT, 'dist/cli/main.js'), '--store', this.store, ...args)
  }

  /** Starts a program that has the library open as `ws`. */
  program(code: string, ...args: string[]): Program {
    const opening = `import { openWatershed } from '${pathToFileURL(join(ROOT, 'dist/index.js'))}'
      const ws = await openWatershed({ store: 'store' });`
    return this.node(this.file('program.mjs', `${opening}\n${code}`), ...args)
  }

  private node(...args: string[]): Program {
    const child = spawn(process.execPath, args, { cwd: this.folder, stdio: ['ignore', 'pipe', 'pipe'] })
    let output = ''
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding('utf8').on('data', (text: string) => {
        output += text
      })
    }
    const ended = new Promise<number | null>((resolve) => child.on('close', resolve))
    this.programs.push({ child, output: () => output, ended })
    return this.programs.at(-1)!
  }

  async clearUp(): Promise<void> {
    for (const { child } of this.programs) child.kill('SIGKILL')
    await Promise.all([...this.programs.map(({ ended }) => ended), ...this.opened.map((ws) => ws.close())])
    rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 })
  }
}

/** Gives each test a `lab`, its open library `ws`, and `stderr`, which gathers what this process would print there. */
export const test = plainTest.extend<{ lab: Lab; ws: Watershed; stderr: () => string }>({
  // biome-ignore lint/correctness/noEmptyPattern: the runner reads a fixture's needs from this pattern
  async lab({}, use) {
    const lab = new Lab()
    lab.ws = await lab.open()
    await use(lab)
    await lab.clearUp()
  },
  ws: ({ lab }, use) => use(lab.ws),
  // biome-ignore lint/correctness/noEmptyPattern: as above
  async stderr({}, use) {
    const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true)
    await use(() => write.mock.calls.map(([text]) => String(text)).join(''))
    write.mockRestore()
  },
})
