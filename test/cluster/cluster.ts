import { join } from 'node:path'
import { expect, onTestFailed, onTestFinished, vi } from 'vitest'
import { type ModuleStatus, openWatershed, type Watershed } from '../../dist/index.js'
import { type Printed, type Running, readyPids, Sandbox } from '../cli/sandbox.js'

export const HOUR_MS = 3_600_000
/** Only a test that has failed comes near these, even on a loaded machine. */
export const TEST_MS = 600_000
const WAIT_MS = 120_000

export const eventually = <T>(check: () => T | Promise<T>): Promise<T> =>
  vi.waitFor(check, { timeout: WAIT_MS, interval: 100 })

export interface HostSetup {
  /** The default is a machine of the host's name, so that its death is known only by its lease. */
  machine?: string
  flags?: string[]
  env?: NodeJS.ProcessEnv
  folder?: string
  /** Another way to the same store. */
  store?: string
  clockShiftMs?: number
}

export interface Host extends Running {
  name: string
  /** Of the host itself, not of its parent. */
  pid: number
}

/** Real hosts on one store, each a `watershed start`, and a client in this process. All end with the test. */
export class Cluster {
  readonly hosts: Host[] = []
  readonly #frozen = new Set<Host>()

  private constructor(
    readonly sandbox: Sandbox,
    readonly client: Watershed,
  ) {
    onTestFailed(() => {
      for (const { name, outcome } of this.hosts) console.error(`The log of "${name}":\n${outcome.stderr}`)
    })
    onTestFinished(async () => {
      // A frozen host would not notice the end of its parent.
      for (const { pid } of this.#frozen) process.kill(pid, 'SIGKILL')
      await client.close()
    })
  }

  /** With no URL the store is a folder. */
  static async open(files: Record<string, string>, url?: string): Promise<Cluster> {
    const sandbox = new Sandbox(files)
    const store = url ?? sandbox.path('store')
    sandbox.env.WATERSHED_STORE = store
    return new Cluster(sandbox, await openWatershed({ store }))
  }

  async start(name: string, setup: HostSetup = {}): Promise<Host> {
    const { machine = name, flags = [], folder, store, clockShiftMs } = setup
    const env = {
      WATERSHED_MACHINE: machine,
      ...(store && { WATERSHED_STORE: store }),
      ...(clockShiftMs && {
        NODE_OPTIONS: `--require ${JSON.stringify(join(import.meta.dirname, 'shifted-clock.cjs'))}`,
        CLOCK_SHIFT_MS: String(clockShiftMs),
      }),
      ...setup.env,
    }
    const host = { ...this.sandbox.startIn({ folder, env }, 'start', '--name', name, ...flags), name, pid: 0 }
    this.hosts.push(host)
    await eventually(() => expect(readyPids(host.outcome.stderr).length > 0 || host.child.exitCode !== null).toBe(true))
    expect(host.child.exitCode, host.outcome.stderr).toBeNull()
    host.pid = readyPids(host.outcome.stderr)[0]!
    return host
  }

  freeze(host: Host): void {
    process.kill(host.pid, 'SIGSTOP')
    this.#frozen.add(host)
  }

  thaw(host: Host): void {
    process.kill(host.pid, 'SIGCONT')
    this.#frozen.delete(host)
  }

  async add(file: string): Promise<void> {
    await this.client.add(this.sandbox.path(file))
  }

  async module(name: string): Promise<ModuleStatus> {
    return (await this.client.modules()).find((module) => module.name === name)!
  }

  async manager(): Promise<string | undefined> {
    return (await this.client.status()).hosts.find(({ manager }) => manager)?.name
  }

  /** Waits until the module's instances are on just these hosts, each named once for each. */
  async placed(module: string, hosts: string[]): Promise<void> {
    await eventually(async () => expect((await this.module(module)).hosts.toSorted()).toEqual(hosts.toSorted()))
  }

  /** Waits until just these hosts have a lease. */
  async listed(hosts: string[]): Promise<void> {
    const names = async () => (await this.client.status()).hosts.map(({ name }) => name)
    await eventually(async () => expect((await names()).sort()).toEqual(hosts.toSorted()))
  }

  caughtUp(): Promise<void> {
    return this.client.wait({ timeout: WAIT_MS })
  }

  async read(stream: string): Promise<Printed[]> {
    const records = []
    for await (const record of this.client.read(stream)) records.push(record)
    return records
  }
}

export function passwordOf(url: string): string {
  return /\/\/[^:]*:([^@]+)@/.exec(url)![1]!
}

/** The same store, by way of another port of the loopback address. */
export function byPort(url: string, port: number): string {
  return url.replace(/127\.0\.0\.1:\d+/, `127.0.0.1:${port}`)
}
