import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process'
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { expect, onTestFinished, vi } from 'vitest'

export const ROOT = join(import.meta.dirname, '../..')
export const MAIN = join(ROOT, 'dist/cli/main.js')

// biome-ignore lint/suspicious/noExplicitAny: tests read whatever the command printed
export type Printed = any

export interface Outcome {
  status: number | null
  stdout: string
  stderr: string
}

export interface Running {
  child: ChildProcessWithoutNullStreams
  /** What it has printed so far. */
  outcome: Outcome
  ended: Promise<Outcome>
}

export const ndjson = (records: readonly object[]): string =>
  records.map((each) => `${JSON.stringify(each)}\n`).join('')

export const recordsIn = (text: string): Printed[] =>
  text
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line))

export const readyPids = (log: string): number[] =>
  Array.from(log.matchAll(/is ready \(process (\d+)\)/g), ([, pid]) => Number(pid))

export const eventually = <T>(check: () => T | Promise<T>): Promise<T> =>
  vi.waitFor(check, { timeout: 40_000, interval: 50 })

/** An empty folder in which to call the command. It goes when the test ends, with every process started in it. */
export class Sandbox {
  readonly folder = mkdtempSync(join(tmpdir(), 'watershed-cli-'))
  readonly env: NodeJS.ProcessEnv = {
    ...process.env,
    WATERSHED_STORE: undefined,
    WATERSHED_MACHINE: undefined,
    TMPDIR: this.path('tmp'),
    XDG_STATE_HOME: this.path('state'),
  }
  readonly #started: Running[] = []
  #hasDetached = false

  constructor(files: Record<string, string> = {}) {
    mkdirSync(this.path('tmp'))
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(this.path(name)), { recursive: true })
      writeFileSync(this.path(name), text)
    }
    onTestFinished(async () => {
      if (this.#hasDetached) await this.call('stop')
      for (const { child } of this.#started) child.kill('SIGKILL')
      await Promise.all(this.#started.map(({ ended }) => ended))
      rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 })
    })
  }

  path(name: string): string {
    return join(this.folder, name)
  }

  temporaryStores(): string[] {
    return readdirSync(this.path('tmp')).filter((name) => name.startsWith('watershed-run-'))
  }

  start(...args: string[]): Running {
    return this.startIn({}, ...args)
  }

  /** From a folder inside the sandbox, or with further variables. */
  startIn({ folder = '.', env }: { folder?: string; env?: NodeJS.ProcessEnv }, ...args: string[]): Running {
    this.#hasDetached ||= args.includes('--detach')
    const child = spawn(process.execPath, [MAIN, ...args], { cwd: this.path(folder), env: { ...this.env, ...env } })
    const outcome: Outcome = { status: null, stdout: '', stderr: '' }
    for (const name of ['stdout', 'stderr'] as const) {
      child[name].setEncoding('utf8').on('data', (text: string) => {
        outcome[name] += text
      })
    }
    // A command that is refused does not read its input.
    child.stdin.on('error', () => {})
    const ended = new Promise<Outcome>((resolve) => child.on('close', (status) => resolve({ ...outcome, status })))
    this.#started.push({ child, outcome, ended })
    return { child, outcome, ended }
  }

  pipe(input: string, ...args: string[]): Promise<Outcome> {
    const { child, ended } = this.start(...args)
    child.stdin.end(input)
    return ended
  }

  call(...args: string[]): Promise<Outcome> {
    return this.pipe('', ...args)
  }

  /** Calls a command that must succeed. */
  async ok(...args: string[]): Promise<Outcome> {
    const outcome = await this.call(...args)
    expect(outcome.status, outcome.stderr).toBe(0)
    return outcome
  }

  async records(...args: string[]): Promise<Printed[]> {
    return recordsIn((await this.ok(...args)).stdout)
  }

  async json(...args: string[]): Promise<Printed> {
    return JSON.parse((await this.ok(...args, '--json')).stdout)
  }

  async write(stream: string, records: readonly object[]): Promise<void> {
    const outcome = await this.pipe(ndjson(records), 'write', stream)
    expect(outcome.status, outcome.stderr).toBe(0)
  }
}
