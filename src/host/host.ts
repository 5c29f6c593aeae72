import { randomUUID } from 'node:crypto'
import { hostname } from 'node:os'
import { isSureToEnd } from '../manager/graph.js'
import type { ModuleSpec } from '../model/catalog.js'
import type { HostReport, ModuleReport } from '../model/host.js'
import { limits } from '../model/limits.js'
import type { Step } from '../model/step.js'
import { isFinished, type Outcome, type Store, type View } from '../store/store.js'
import { Committer } from './committer.js'
import { type Failure, nextFailure } from './failures.js'
import { MACHINE, viewOf } from './machine.js'
import { fingerprintOf, ModuleRun, type RunOwner } from './module-run.js'
import { SingleFlight } from './single-flight.js'

export interface HostSettings {
  name?: string
  /** Runs these modules and no others. */
  only?: readonly string[]
  /** Hears of a module's failure, which is otherwise logged. */
  onFailure?(module: string, message: string): void
}

const NO_BYTES = new Uint8Array(0)

function log(message: string): void {
  process.stderr.write(`[watershed] ${message}\n`)
}

/** Makes what runs in this process match the catalog, for as long as it is up. */
export class Host implements RunOwner {
  readonly id: string = randomUUID()
  readonly name: string
  readonly committer: Committer
  readonly stopped: Promise<void>
  private readonly startedAt = Date.now()
  private readonly runs = new Map<string, ModuleRun>()
  private readonly failures = new Map<string, Failure>()
  private readonly converging = new SingleFlight(() => this.converge().catch((error) => this.noteTrouble(error)))
  private readonly beating = new SingleFlight(() => this.beat().catch((error) => this.noteTrouble(error)))
  private requestStop!: () => void
  private stopping = false
  private lastTrouble: string | undefined

  private constructor(
    readonly store: Store,
    private readonly settings: HostSettings,
  ) {
    this.name = settings.name ?? `${hostname()}-${process.pid}`
    this.committer = new Committer(store, log)
    this.stopped = this.live()
  }

  static async start(store: Store, settings: HostSettings): Promise<Host> {
    const host = new Host(store, settings)
    try {
      await host.beat()
      await host.converging.request()
      return host
    } catch (error) {
      await host.stop().catch(() => {})
      throw error
    }
  }

  /** Looks at the store now. Changes by other processes are noticed without it. */
  refresh(): void {
    if (!this.stopping) void this.converging.request()
  }

  reported(): void {
    if (!this.stopping) void this.beating.request()
  }

  /** Stops at a commit. */
  stop(): Promise<void> {
    this.stopping = true
    this.requestStop()
    return this.stopped
  }

  committed(step: Step, outcome: Outcome): void {
    const feeds = [...this.runs.values()].flatMap((run) => run.feeds)
    for (const [index, { stream, ...envelope }] of outcome.kind === 'committed' ? outcome.entries.entries() : []) {
      const bytes = step.appends[index]?.batch ?? NO_BYTES
      for (const feed of feeds) {
        if (typeof bytes === 'number') feed.grown(stream, envelope.seq + 1)
        else feed.offer(stream, { ...envelope, bytes })
      }
    }
    if (outcome.kind === 'repeated' || (!step.active && step.progress.endMark > 0) || step.progress.finished)
      this.refresh()
  }

  private async live(): Promise<void> {
    const unwatch = this.store.watch(({ outside }) => outside && this.refresh())
    const pulse = setInterval(() => {
      void this.beating.request()
      this.refresh()
    }, limits.heartbeatMs)
    await new Promise<void>((resolve) => {
      this.requestStop = resolve
    })
    unwatch()
    this.committer.losePatience()
    await this.converging.idle()
    for (const run of this.runs.values()) run.stop()
    await Promise.all([...this.runs.values()].map((run) => run.ended))
    clearInterval(pulse)
    await this.beating.idle()
    await this.store.leave(this.id).catch((error) => this.noteTrouble(error))
  }

  private async beat(): Promise<void> {
    const { id, name, startedAt } = this
    const names = new Set([...this.runs.keys(), ...this.failures.keys()])
    const modules = Object.fromEntries([...names].map((module) => [module, this.reportOn(module)]))
    const report: HostReport = { id, name, machine: MACHINE, pid: process.pid, startedAt, modules }
    if ((await this.store.heartbeat(report, limits.leaseMs)).stop) void this.stop()
  }

  private reportOn(module: string): ModuleReport {
    const run = this.runs.get(module)
    if (run?.advanced) this.failures.delete(module)
    const report = run?.report() ?? { state: 'failed', inputRate: 0, outputRate: 0, waiting: false }
    const error = this.failures.get(module)?.message ?? this.committer.trouble
    return error === undefined ? report : { ...report, error }
  }

  private async converge(): Promise<void> {
    const view = await viewOf(this.store)
    if (view.hosts.some((host) => host.id === this.id && host.stopRequested)) void this.stop()
    if (this.stopping) return
    const { only } = this.settings
    const runtimeOf = (module: string) => view.modules.find((each) => each.name === module)!
    const wanted = view.catalog.modules.filter(
      (spec) => !spec.paused && !isFinished(runtimeOf(spec.name)) && (only?.includes(spec.name) ?? true),
    )
    const fingerprints = new Map(wanted.map((spec) => [spec.name, fingerprintOf(spec, view.catalog)]))
    for (const [module, failure] of this.failures) {
      if (failure.fingerprint !== fingerprints.get(module)) this.failures.delete(module)
    }
    for (const [module, run] of this.runs) {
      const current = run.fingerprint === fingerprints.get(module)
      if (!current || (run.epoch !== undefined && run.epoch !== runtimeOf(module).epoch)) run.stop()
      for (const feed of run.feeds) for (const head of view.heads) feed.grown(head.stream, head.seq)
      if (!awaitsTable(run.spec, wanted, view)) run.tablesLoaded()
    }
    const live = view.hosts.some((host) => host.id === this.id)
    for (const spec of live ? wanted : []) {
      const free = !this.runs.has(spec.name) && (runtimeOf(spec.name).host ?? this.id) === this.id
      if (!free || (this.failures.get(spec.name)?.retryAt ?? 0) > Date.now()) continue
      void this.supervise(new ModuleRun(spec, view.catalog, awaitsTable(spec, wanted, view), this))
    }
  }

  private async supervise(run: ModuleRun): Promise<void> {
    const { name } = run.spec
    this.runs.set(name, run)
    const error = await run.ended
    this.runs.delete(name)
    if (error) {
      const failure = nextFailure(run.fingerprint, error, run.advanced ? undefined : this.failures.get(name))
      this.failures.set(name, failure)
      const next = this.stopping ? '' : ` It starts again in ${failure.waitMs / 1000} s.`
      if (this.settings.onFailure) this.settings.onFailure(name, failure.message)
      else log(`Module "${name}" failed.${next} ${failure.message}`)
      this.reported()
    }
    this.refresh()
  }

  private noteTrouble({ message }: Error): void {
    if (message !== this.lastTrouble && message !== this.committer.trouble) log(message)
    this.lastTrouble = message
  }
}

/** A broadcast input that finite sources are still filling is a table: other inputs wait until it is whole. */
function awaitsTable(spec: ModuleSpec, hosted: ModuleSpec[], view: View): boolean {
  return spec.inputs.some(({ stream, policy, feedback }) => {
    if (policy !== 'broadcast' || feedback || !isSureToEnd(stream, hosted)) return false
    const { producers = [] } = view.heads.find((head) => head.stream === stream) ?? {}
    return producers.some(({ module, status }) => status !== 'ended' && hosted.some((each) => each.name === module))
  })
}
