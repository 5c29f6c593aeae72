import { existsSync, rmSync, writeFileSync } from 'node:fs'
import { expect } from 'vitest'
import type { TcpProxy } from '../servers/proxy.js'
import { Cluster, eventually, HOUR_MS, type Host, type HostSetup, passwordOf } from './cluster.js'
import { plainLoop, SALES } from './sales-job.js'

/** Three hosts that run the sales job, and the faults that they must outlast. Each ends with three at work again. */
export class Ordeal {
  #hosts: Host[] = []

  private constructor(
    private readonly cluster: Cluster,
    private readonly url: string | undefined,
  ) {}

  static async begin(url?: string): Promise<Ordeal> {
    const ordeal = new Ordeal(await Cluster.open({ 'sales.ts': SALES }, url), url)
    await Promise.all([ordeal.cluster.add('sales.ts'), ordeal.join(), ordeal.join(), ordeal.join()])
    await ordeal.atWork()
    return ordeal
  }

  /** `setup` is for the host that takes its place. */
  async kill(which: 'the manager' | 'another host', setup?: HostSetup): Promise<Host> {
    const manager = await this.cluster.manager()
    const victim = this.#hosts.find(({ name }) => (name === manager) === (which === 'the manager'))!
    await this.midCall(victim, () => process.kill(victim.pid, 'SIGKILL'))
    this.#hosts = this.#hosts.filter((host) => host !== victim)
    await this.atWork()
    const next = await this.join(setup)
    await this.atWork()
    return next
  }

  /** It wakes in the middle of a step that others have since taken, and believes that it is still the manager. */
  async freezeManager(): Promise<void> {
    const manager = await this.cluster.manager()
    const victim = this.#hosts.find(({ name }) => name === manager)!
    await this.midCall(victim, () => this.cluster.freeze(victim))
    await this.atWork(victim)
    this.cluster.thaw(victim)
    await this.atWork()
  }

  /** `victim` must reach the store by way of `proxy`. */
  async cutOff(victim: Host, proxy: TcpProxy): Promise<void> {
    await this.midCall(victim, () => proxy.cut())
    await this.atWork(victim)
    proxy.mend()
    await this.atWork()
  }

  /** The held step goes to commit while the server is on its way down. */
  async upsetStore(fault: () => Promise<void>): Promise<void> {
    let over: Promise<void> | undefined
    await this.midCall(this.#hosts[0]!, () => {
      over = fault()
    })
    await over
    await this.atWork()
  }

  /** Ends the sales, and compares every stream with the plain loop's. */
  async judge(): Promise<void> {
    const { cluster } = this
    writeFileSync(cluster.sandbox.path('closed'), '')
    await cluster.caughtUp()
    const [sales, tallies, sums] = await Promise.all(['sales', 'tallies', 'sums'].map((name) => cluster.read(name)))
    const expected = plainLoop(sales!.length)
    // The sort is stable, so this also compares the order within each shop.
    const byShop = (records: { shop: number }[]) => records.toSorted((a, b) => a.shop - b.shop)
    const byStart = (records: { shop: number; start: number }[]) => records.toSorted((a, b) => a.start - b.start)
    expect(sales).toEqual(expected.sales)
    expect(byShop(tallies!)).toEqual(byShop(expected.tallies))
    expect(byShop(sums!)).toEqual(byShop(byStart(expected.sums)))
    expect(await cluster.client.modules()).toMatchObject(Array(3).fill({ state: 'ended', dead: 0, late: 0 }))

    const { byHost } = (await cluster.client.streams({ byHost: true })).find(({ name }) => name === 'tallies')!
    expect(byHost!.map(({ host }) => host).sort()).toEqual(cluster.hosts.map(({ name }) => name).sort())
    expect(byHost!.reduce((sum, { records }) => sum + records, 0)).toBe(tallies!.length)
    const logs = cluster.hosts.map(({ outcome }) => outcome.stdout + outcome.stderr).join('')
    expect(logs).not.toContain('The host died')
    if (this.url) expect(logs).not.toContain(passwordOf(this.url))
  }

  /** On a server, two clocks in three are an hour off. A folder has no clock but its machine's. */
  private async join(setup?: HostSetup): Promise<Host> {
    const number = this.cluster.hosts.length
    const clockShiftMs = this.url ? [0, HOUR_MS, -HOUR_MS][number % 3] : 0
    const host = await this.cluster.start(`host-${number}`, { clockShiftMs, ...setup })
    this.#hosts.push(host)
    return host
  }

  /** Strikes while a call on that host has changed its state and not yet returned. */
  private async midCall({ name }: Host, strike: () => void): Promise<void> {
    const [hold, held] = [this.cluster.sandbox.path(`hold-${name}`), this.cluster.sandbox.path(`held-${name}`)]
    rmSync(held, { force: true })
    writeFileSync(hold, '')
    await eventually(() => expect(existsSync(held)).toBe(true))
    await eventually(async () => expect((await this.cluster.module('tally')).lag).toBeGreaterThan(0))
    strike()
    rmSync(hold)
  }

  /** Waits until the hosts, and no others, share the job, and every instance has got through newer sales. */
  private async atWork(absent?: Host): Promise<void> {
    const names = this.#hosts.flatMap((host) => (host === absent ? [] : host.name)).sort()
    await this.cluster.listed(names)
    const { watermark } = await eventually(async () => {
      const [sell, tally, sum] = await this.cluster.client.modules()
      for (const { hosts } of [tally!, sum!]) expect([hosts.length, [...new Set(hosts)].sort()]).toEqual([3, names])
      expect(sell!.watermark).not.toBeNull()
      return sell!
    })
    // A module's watermark is the lowest of its instances'.
    await eventually(async () =>
      expect(Number((await this.cluster.module('sum')).watermark)).toBeGreaterThan(Number(watermark) + 2000),
    )
  }
}
