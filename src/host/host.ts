import { randomUUID } from 'node:crypto'
import { hostname } from 'node:os'
import { newGate } from '../instance/calls/rate-gate.js'
import { HALT } from '../instance/protocol.js'
import type { Reader } from '../manager/retention.js'
import { isCyclic, type ModuleSpec } from '../model/catalog.js'
import { type Clock, systemClock } from '../model/clock.js'
import type { HostReport, ModuleReport } from '../model/host.js'
import { limits } from '../model/limits.js'
import type { Step } from '../model/step.js'
import { isFinished, type Outcome, type Store } from '../store/store.js'
import { runtimeOf } from '../store/view.js'
import { linkedCode } from './code/stored.js'
import { Committer } from './committer.js'
import { CrashNotes } from './crash-notes.js'
import { type Failure, nextFailure } from './failures.js'
import { idleOutsideWriters } from './idle-outside.js'
import { MACHINE, viewOf } from './machine.js'
import { fingerprintOf, ModuleRun, type RunOwner } from './module-run.js'
import { CallCrash } from './running-instance.js'
import { SingleFlight } from './single-flight.js'
import { type Spawn, Workers } from './thread.js'
import { BackPressure } from './upkeep/back-pressure.js'
import { sweep } from './upkeep/sweep.js'
import { awaitsTable, isQuietUpstream, quietMarkOf, tablesOf } from './upstream.js'
import { storeHalt } from './verdicts.js'

export interface HostSettings {
  name?: string
  /** See `HostOptions`. */
  crashFolder?: string
  /** Runs these modules and no others. */
  only?: readonly string[]
  /** Readers in this process that retention waits for, as it does for modules. */
  readers?: readonly Reader[]
  workers?: Workers
  /** Hears of a module's failure, which is otherwise logged. */
  onFailure?(module: string, message: string): void
  /** For running instances in this thread, on a clock that a test moves. */
  stage?: { clock: Clock; spawn: Spawn; codeOf(hash: string): Promise<string>; log(message: string): void }
}

type Chore = 'converge' | 'beat' | 'sweep' | 'halt' | 'leave'

const NO_BYTES = new Uint8Array(0)
const PULSES_PER_SWEEP = 2

function logToStderr(message: string): void {
  process.stderr.write(`[watershed] ${message}\n`)
}

/** Makes what runs in this process match the catalog, for as long as it is up. */
export class Host implements RunOwner {
  readonly id: string = randomUUID()
  readonly name: string
  readonly committer: Committer
  readonly stopped: Promise<void>
  readonly clock: Clock
  readonly spawn: Spawn
  readonly crashNotes: CrashNotes | undefined
  readonly codeOf: (hash: string) => Promise<string>
  private readonly log: (message: string) => void
  private readonly startedAt: number
  private readonly gates = new Map<string, BigInt64Array>()
  private readonly runs = new Map<string, ModuleRun>()
  private readonly supervised = new Set<Promise<void>>()
  private readonly failures = new Map<string, Failure>()
  private readonly converging = new SingleFlight(() => this.attend('converge', this.converge()))
  private readonly beating = new SingleFlight(() => this.attend('beat', this.beat()))
  private readonly sweeping = new SingleFlight(() => this.attend('sweep', this.sweep()))
  private readonly backPressure = new BackPressure()
  private readonly troubles = new Map<Chore, string>()
  private requestStop!: () => void
  private stopping = false

  private constructor(
    readonly store: Store,
    private readonly settings: HostSettings,
    crashNotes: CrashNotes | undefined,
  ) {
    this.crashNotes = crashNotes
    this.name = settings.name ?? `${hostname()}-${process.pid}`
    const { stage } = settings
    this.clock = stage?.clock ?? systemClock
    this.spawn = stage?.spawn ?? (settings.workers ?? new Workers()).spawn
    this.codeOf = stage?.codeOf ?? ((hash) => linkedCode(store, hash))
    this.log = stage?.log ?? logToStderr
    this.startedAt = this.clock.now()
    this.committer = new Committer(store, this.clock, this.log)
    this.stopped = this.live()
  }

  static async start(store: Store, settings: HostSettings): Promise<Host> {
    const crashNotes = settings.crashFolder === undefined ? undefined : new CrashNotes(settings.crashFolder)
    await crashNotes?.judge(store)
    const host = new Host(store, settings, crashNotes)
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
    for (const [name, { failing }] of this.runs) if (failing?.hopeless) this.settings.onFailure?.(name, failing.message)
  }

  gateFor({ name, rateLimit }: ModuleSpec): BigInt64Array | undefined {
    if (rateLimit === undefined) return undefined
    if (this.gates.get(name)?.length !== rateLimit.calls + 1) this.gates.set(name, newGate(rateLimit.calls))
    return this.gates.get(name)
  }

  /** Stops at a commit. */
  stop(): Promise<void> {
    this.stopping = true
    this.requestStop()
    return this.stopped
  }

  committed(step: Step, outcome: Outcome): Promise<void> | undefined {
    const feeds = [...this.runs.values()].flatMap((run) => run.feeds)
    for (const [index, { stream, ...envelope }] of outcome.kind === 'committed' ? outcome.entries.entries() : []) {
      const bytes = step.appends[index]?.batch ?? NO_BYTES
      for (const feed of feeds) {
        if (typeof bytes === 'number') feed.grown(stream, envelope.seq + 1)
        else feed.offer(stream, { ...envelope, bytes })
      }
    }
    for (const feed of feeds) feed.pump()
    if (this.failures.has(step.fence.module)) this.reported()
    const held = this.backPressure.hold(step, outcome)
    // Any step may be the one that a held producer waits for, and one that writes nothing may leave a cycle quiet.
    const awaited =
      this.backPressure.holding ||
      (step.appends.length === 0 && [...this.runs.values()].some(({ spec }) => isCyclic(spec)))
    if (outcome.kind === 'repeated' || step.progress.status === 'ended' || awaited) this.refresh()
    return held
  }

  private async live(): Promise<void> {
    const unwatch = this.store.watch(({ outside }) => outside && this.refresh())
    let pulses = 0
    let cancelPulse: () => void
    const pulse = (): void => {
      void this.beating.request()
      this.refresh()
      if (++pulses % PULSES_PER_SWEEP === 0 && !this.stopping) void this.sweeping.request()
      cancelPulse = this.clock.after(limits.heartbeatMs, pulse)
    }
    cancelPulse = this.clock.after(limits.heartbeatMs, pulse)
    await new Promise<void>((resolve) => {
      this.requestStop = resolve
    })
    unwatch()
    this.committer.losePatience()
    await this.converging.idle()
    for (const run of this.runs.values()) run.stop()
    this.backPressure.lift()
    await Promise.all(this.supervised)
    cancelPulse()
    this.crashNotes?.clear()
    await Promise.all([this.beating.idle(), this.sweeping.idle()])
    await this.attend('leave', this.store.leave(this.id))
  }

  private async sweep(): Promise<void> {
    await sweep(this.store, this.settings.readers ?? [], () => this.stopping)
  }

  private async beat(): Promise<void> {
    const { id, name, startedAt } = this
    const failed = [...this.failures].filter(([, { halted }]) => !halted).map(([module]) => module)
    const names = new Set([...this.runs.keys(), ...failed])
    const modules = Object.fromEntries([...names].map((module) => [module, this.reportOn(module)]))
    const report: HostReport = { id, name, machine: MACHINE, pid: process.pid, startedAt, modules }
    if ((await this.store.heartbeat(report, limits.leaseMs)).stop) void this.stop()
  }

  private reportOn(module: string): ModuleReport {
    const run = this.runs.get(module)
    if (run?.advanced || (run && this.failures.get(module)?.halted)) this.failures.delete(module)
    const report = run?.report() ?? { state: 'failed', inputRate: 0, outputRate: 0, waiting: false }
    const error = this.failures.get(module)?.message ?? this.committer.trouble
    return error === undefined ? report : { ...report, error }
  }

  private async converge(): Promise<void> {
    const view = await viewOf(this.store)
    if (view.hosts.some((host) => host.id === this.id && host.stopRequested)) void this.stop()
    if (this.stopping) return
    const { only } = this.settings
    const hosted = view.catalog.modules.filter((spec) => only?.includes(spec.name) ?? true)
    const wanted = hosted.filter((spec) => !spec.paused && !isFinished(runtimeOf(view, spec.name)!))
    const fingerprints = new Map(wanted.map((spec) => [spec.name, fingerprintOf(spec, view.catalog)]))
    for (const [module, failure] of this.failures) {
      if (failure.fingerprint === fingerprints.get(module)) continue
      this.failures.delete(module)
      this.reported()
    }
    const going = new Set<string>()
    for (const [module, run] of this.runs) {
      const current = run.fingerprint === fingerprints.get(module)
      if (!current || (run.epoch !== undefined && run.epoch !== runtimeOf(view, module)!.epoch)) run.stop()
      else going.add(module)
      for (const feed of run.feeds) for (const head of view.heads) feed.grown(head.stream, head.seq)
      if (!awaitsTable(run.spec, hosted, view)) run.tablesLoaded()
      if (current && isCyclic(run.spec)) run.noteQuietCycle(quietMarkOf(run.spec, view))
      if (run.spec.time && run.spec.kind === 'module') run.noteUpstream(isQuietUpstream(run.spec, view))
      for (const feed of run.feeds) feed.pump()
    }
    this.backPressure.review(view, hosted, going)
    const live = view.hosts.some((host) => host.id === this.id)
    for (const spec of live ? wanted : []) {
      const free = !this.runs.has(spec.name) && (runtimeOf(view, spec.name)!.host ?? this.id) === this.id
      if (!free || (this.failures.get(spec.name)?.retryAt ?? 0) > this.clock.now()) continue
      if (this.crashNotes?.mayStart(spec.name) === false) continue
      // Whether a table is whole shows only in the next view, once its source has been claimed and woken.
      const supervised = this.supervise(new ModuleRun(spec, view.catalog, tablesOf(spec, hosted).length > 0, this))
      this.supervised.add(supervised)
      void supervised.then(() => this.supervised.delete(supervised))
    }
    await idleOutsideWriters(this.store, view, this.startedAt)
  }

  private async supervise(run: ModuleRun): Promise<void> {
    const { name } = run.spec
    this.runs.set(name, run)
    const error = await run.ended
    if (error?.name === HALT) await this.attend('halt', storeHalt(this.store, run.spec, error.message))
    this.runs.delete(name)
    if (error instanceof CallCrash)
      this.log(`Module "${name}" starts again, to find and set aside a record. ${error.message}`)
    else if (error) {
      const previous = run.advanced ? undefined : this.failures.get(name)
      const failure = nextFailure(run.fingerprint, error, previous, this.clock.now())
      this.failures.set(name, failure)
      const next = this.stopping || error.name === HALT ? '' : ` It starts again in ${failure.waitMs / 1000} s.`
      if (this.settings.onFailure) this.settings.onFailure(name, failure.message)
      else this.log(`Module "${name}" failed.${next} ${failure.message}`)
      this.reported()
    }
    this.refresh()
  }

  /** Logs a failure once for as long as it lasts, however many chores meet it. */
  private async attend(chore: Chore, work: Promise<void>): Promise<void> {
    try {
      await work
      if (this.troubles.delete(chore) && chore === 'beat') this.log('The host has renewed its lease again.')
    } catch (error) {
      const { message } = error as Error
      const known = message === this.committer.trouble || [...this.troubles.values()].includes(message)
      if (chore === 'beat' && !this.troubles.has(chore))
        this.log(`The host cannot renew its lease, so "status" may not list it. It keeps trying. ${message}`)
      else if (!known) this.log(message)
      this.troubles.set(chore, message)
    }
  }
}
