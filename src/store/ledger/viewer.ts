import type { Catalog } from '../../model/catalog.js'
import type { HostReport } from '../../model/host.js'
import type { Head } from '../../model/log.js'
import type { ModuleRuntime } from '../../model/placement.js'
import type { View } from '../store.js'
import type { Ledger } from './ledger.js'
import type { Rows } from './replica.js'
import { instancesOf } from './rules/instances.js'
import type { Log, System } from './tables.js'

/** How old the leases in a hurried view may be. A busy host takes hundreds of views a second. */
const LEASES_MS_MAX = 200

/** A host's id may hold what a database's text cannot. */
export function leaseIdOf(host: string): string {
  return JSON.stringify(host)
}

/** Makes views, from the replica and the leases. */
export class Viewer {
  private leases = new Map<string, { expiresAt: number; report: HostReport }>()
  private leasesAt = Number.NEGATIVE_INFINITY
  /** The same object for as long as nothing changes, so that callers can keep what they work out from it. */
  private catalog: { of: System | undefined; value: Catalog } | undefined

  constructor(private readonly ledger: Ledger) {}

  async view(hurried: boolean): Promise<View> {
    const { ledger } = this
    const { replica, time } = ledger
    if (!hurried) await ledger.settled
    const recent = hurried && ledger.clock.elapsed() - this.leasesAt < LEASES_MS_MAX
    await Promise.all([ledger.look(), recent || this.readLeases()])
    const isLive = (id: string): boolean => (this.leases.get(leaseIdOf(id))?.expiresAt ?? 0) > time.now()
    // Only a lease that was read after its host was seen to have joined can be said to have lapsed.
    const doubted = replica.names('hosts').filter((id) => !isLive(id))
    if (doubted.length > 0) await this.readLeases()

    const members = replica.all('hosts').sort(([, a], [, b]) => a.joined - b.joined)
    const hosts = members
      .filter(([id]) => isLive(id))
      .map(([id, { stopRequested }]) => ({ ...this.leases.get(leaseIdOf(id))!.report, stopRequested }))
    const live = new Set(hosts.map(({ id }) => id))
    return {
      now: time.now(),
      catalog: this.catalogOf(replica),
      heads: replica.all('logs').map(([stream, log]) => headOf(stream, log)),
      modules: replica.all('runtimes').map(([name]) => runtimeOf(replica, name, live)),
      hosts,
      lapsed: doubted.filter((id) => !live.has(id) && replica.get('hosts', id)).sort(),
      epoch: replica.get('counters', '')?.epoch ?? 0,
    }
  }

  /** This process has changed a lease. */
  forgetLeases(): void {
    this.leasesAt = Number.NEGATIVE_INFINITY
  }

  private async readLeases(): Promise<void> {
    const askedAt = this.ledger.clock.elapsed()
    const leases = await this.ledger.backend.leases()
    if (askedAt < this.leasesAt) return
    this.leases = new Map(leases.map(({ id, expiresAt, report }) => [id, { expiresAt, report: JSON.parse(report) }]))
    this.leasesAt = askedAt
  }

  private catalogOf(rows: Rows): Catalog {
    const of = rows.get('system', '')
    if (this.catalog === undefined || this.catalog.of !== of) {
      const [modules, streams] = [
        rows.all('modules').map(([, spec]) => spec),
        rows.all('streams').map(([, spec]) => spec),
      ]
      const workflows = rows.all('workflows').map(([, run]) => run)
      const tokens = rows.all('tokens').map(([, token]) => token)
      const version = rows.system.catalogVersion
      this.catalog = {
        of,
        value: {
          version,
          modules,
          streams,
          ...(workflows.length > 0 ? { workflows } : {}),
          ...(tokens.length > 0 ? { tokens } : {}),
        },
      }
    }
    return this.catalog.value
  }
}

function headOf(stream: string, log: Log): Head {
  const { seq, offset, firstSeq, firstOffset, bytes, ended, storedAt, watermark, outside, clears, quotes } = log
  const producers = log.producers.map(({ module, status, watermark }) => ({ module, status, watermark }))
  const head = { stream, seq, offset, firstSeq, firstOffset, bytes, ended, storedAt, watermark, producers, outside }
  return Object.assign(head, clears > 0 && { clears }, quotes && { quotes })
}

function runtimeOf(rows: Rows, name: string, live: ReadonlySet<string>): ModuleRuntime {
  const { terminated, home, build, redriven } = rows.get('runtimes', name)!
  const ranks = instancesOf(rows, name).map(({ host, epoch, progress, incoming }) => ({
    host: host !== null && live.has(host) ? host : null,
    epoch,
    progress,
    incoming,
  }))
  const instances = [...ranks, ...ranks.flatMap(({ incoming }) => incoming)].map(({ progress }) => progress)
  return { name, terminated, placement: rows.get('placements', name) ?? null, home, build, redriven, ranks, instances }
}
