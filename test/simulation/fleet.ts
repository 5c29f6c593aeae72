import { managerOf } from '../../dist/manager/qualify.js'
import type { View } from '../../dist/store/store.js'
import type { LocalHost } from '../../dist/testing/stage/local-host.js'
import type { Stage } from '../../dist/testing/stage/stage.js'
import type { Network } from './network.js'
import type { Random } from './random.js'
import { LEASE_MS } from './weather.js'

const HOSTS_MAX = 4

/** A seed's hosts, and what can befall them. */
export class Fleet {
  private readonly all: LocalHost[] = []
  private readonly leaving = new Set<LocalHost>()
  /** Stalled or cut off. */
  private readonly absent = new Map<LocalHost, number>()

  constructor(
    private readonly random: Random,
    private readonly stage: Stage,
    private readonly network: Network,
    private readonly note: (event: string) => void,
    private readonly onFailure: (module: string, message: string) => void,
  ) {}

  /** Those that run, or will when they are back. */
  get living(): LocalHost[] {
    return this.all.filter((host) => !host.over && !host.process.dead)
  }

  get well(): LocalHost[] {
    return this.living.filter((host) => !this.leaving.has(host) && !this.isAbsent(host))
  }

  /** All are well, and the store lists just these. */
  isSteady({ hosts, lapsed }: View): boolean {
    const ids = this.well.map(({ id }) => id)
    const listed = hosts.length === ids.length && hosts.every(({ id }) => ids.includes(id))
    return listed && lapsed.length === 0 && ids.length === this.living.length
  }

  manager({ hosts }: View): LocalHost | undefined {
    return this.well.find(({ id }) => id === managerOf(hosts)?.id)
  }

  join(): void {
    if (this.living.filter((host) => !this.leaving.has(host)).length >= HOSTS_MAX) return
    const capacity = this.random.pick([1, 2, 2, 4, 8])
    const host = this.stage.startHost(this.onFailure, { capacity })
    this.all.push(host)
    this.note(`join: ${host.id} with capacity ${capacity}`)
  }

  /** A host whose first call to the store has failed does not start. */
  keepOne(): void {
    if (this.living.every((host) => this.leaving.has(host))) this.join()
  }

  stop(host: LocalHost): void {
    if (host.host === undefined) return
    this.note(`stop: ${host.id}`)
    this.leaving.add(host)
    void host.host.stop()
    this.replace()
  }

  /** If no host on its machine finds its process gone, its lease must be waited out. */
  async crash(host: LocalHost): Promise<void> {
    const noticed = this.random.chance(0.7)
    this.note(`${noticed ? 'crash' : 'unnoticed crash'}: ${host.id}`)
    host.kill()
    if (noticed) await this.stage.session.store.leave(host.id)
    this.replace()
  }

  /** It wakes, with its steps and commits under way, often just as others take over. */
  stall(host: LocalHost): void {
    const ms = this.absence(host)
    this.note(`stall: ${host.id} for ${ms} ms`)
    host.process.stall()
    this.stage.timeline.after(ms, () => host.process.wake())
    this.replace()
  }

  /** Its instances run on meanwhile. */
  cutOff(host: LocalHost): void {
    const ms = this.absence(host)
    this.note(`cut-off: ${host.id} for ${ms} ms`)
    this.network.cutOff(host.process, ms)
    this.replace()
  }

  outage(): void {
    const ms = this.random.between(50, 2 * LEASE_MS)
    this.note(`outage: for ${ms} ms`)
    for (const host of this.living) this.network.cutOff(host.process, this.absence(host, ms))
  }

  close(): void {
    for (const host of this.all) host.kill()
  }

  private absence(host: LocalHost, given?: number): number {
    const { random } = this
    const ms = given ?? (random.chance(0.25) ? random.between(20, 300) : LEASE_MS + random.between(-400, 900))
    this.absent.set(host, Math.max(this.absent.get(host) ?? 0, this.stage.timeline.now + ms))
    return ms
  }

  private isAbsent(host: LocalHost): boolean {
    return (this.absent.get(host) ?? 0) > this.stage.timeline.now
  }

  private replace(): void {
    if (this.well.length === 0 || this.random.chance(0.4)) this.join()
  }
}
