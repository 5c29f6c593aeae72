import type { Failing } from '../instance/protocol.js'
import type { Shared } from '../instance/shared.js'
import { planFor } from '../manager/plan.js'
import { reassign } from '../manager/reassign.js'
import type { Catalog, ModulePlan, ModuleSpec, Suspect } from '../model/catalog.js'
import type { Clock } from '../model/clock.js'
import type { ModuleReport } from '../model/host.js'
import type { Step } from '../model/step.js'
import type { Claim, Outcome, Store } from '../store/store.js'
import type { Committer } from './committer.js'
import type { Feed } from './feed.js'
import { Rate } from './rates.js'
import { type InstanceOwner, RunningInstance } from './running-instance.js'
import type { Spawn } from './thread.js'
import { storeStrike } from './verdicts.js'

export interface RunOwner
  extends Pick<InstanceOwner, 'store' | 'committer' | 'clock' | 'spawn' | 'crashNotes' | 'reported'> {
  id: string
  /** See `InstanceOwner`. */
  committed(step: Step, outcome: Outcome): Promise<void> | undefined
  /** The gate of a module's rate limit, which outlasts its restarts. */
  gateFor(spec: ModuleSpec): Shared['gate']
  codeOf(hash: string): Promise<string>
  refresh(): void
}

/** Differs whenever a module's instances must be started anew. */
export function fingerprintOf(whole: ModuleSpec, catalog: Catalog): string {
  const { suspects: _suspects, redriven: _redriven, ...spec } = whole
  return JSON.stringify([spec, planFor(whole, catalog)])
}

/** A module's instances on this host, from one claim until they stop. */
export class ModuleRun implements InstanceOwner {
  readonly fingerprint: string
  /** Resolves, with the cause if it failed, once the claim is given up. */
  readonly ended: Promise<Error | undefined>
  readonly store: Store
  readonly committer: Committer
  readonly clock: Clock
  readonly spawn: Spawn
  readonly crashNotes: InstanceOwner['crashNotes']
  epoch: number | undefined
  /** It has committed work, so an earlier failure is over. */
  advanced = false
  private readonly instances: RunningInstance[] = []
  private readonly read = new Rate()
  private readonly written = new Rate()
  private strikes: Promise<unknown> = Promise.resolve()
  private upstreamQuiet = false
  private stopping = false
  private stopped!: () => void

  constructor(
    readonly spec: ModuleSpec,
    catalog: Catalog,
    private tablesOnly: boolean,
    private readonly host: RunOwner,
  ) {
    this.store = host.store
    this.committer = host.committer
    this.clock = host.clock
    this.spawn = host.spawn
    this.crashNotes = host.crashNotes
    this.fingerprint = fingerprintOf(spec, catalog)
    this.ended = this.run(catalog).catch((error: Error) => error)
  }

  get feeds(): Feed[] {
    return this.instances.map((instance) => instance.feed)
  }

  get failing(): Failing | undefined {
    return this.instances.find((instance) => instance.failing)?.failing
  }

  report(): ModuleReport {
    const { instances, failing } = this
    const started = instances.length === this.spec.instances
    return {
      ...(failing ? { error: failing.message } : {}),
      state: failing ? 'failing' : started && instances.every((instance) => instance.ready) ? 'running' : 'starting',
      inputRate: this.read.perSecond(),
      outputRate: this.written.perSecond(),
      waiting: started && instances.every((instance) => instance.waiting),
    }
  }

  tablesLoaded(): void {
    this.tablesOnly = false
    for (const feed of this.feeds) feed.tablesLoaded()
  }

  noteUpstream(quiet: boolean): void {
    if (quiet !== this.upstreamQuiet) for (const instance of this.instances) instance.post({ type: 'upstream', quiet })
    this.upstreamQuiet = quiet
  }

  noteQuietCycle(mark: number | undefined): void {
    if (mark !== undefined) for (const instance of this.instances) instance.post({ type: 'cycle-quiet', mark })
  }

  strike(suspect: Suspect): void {
    // If it cannot be stored, the call will earn it again.
    this.strikes = this.strikes.then(() => storeStrike(this.store, this.spec, suspect)).catch(() => {})
  }

  stop(): void {
    this.stopping = true
    for (const instance of this.instances) instance.stop()
    this.stopped()
  }

  committed(step: Step, outcome: Outcome, recordsRead: number): Promise<void> | undefined {
    const written = step.appends.reduce((sum, append) => sum + append.count, 0)
    this.read.add(recordsRead)
    this.written.add(written)
    this.advanced ||= recordsRead + written > 0
    if (step.terminates) for (const instance of this.instances) instance.post({ type: 'terminate' })
    return this.host.committed(step, outcome)
  }

  superseded(): void {
    this.stop()
  }

  reported(): void {
    this.host.reported()
  }

  private async run(catalog: Catalog): Promise<Error | undefined> {
    const { store, spec } = this
    const stopped = new Promise<void>((resolve) => {
      this.stopped = resolve
    })
    const claim = await store.claim(spec.name, this.host.id, catalog.version)
    if (claim === false) return undefined
    this.epoch = claim.epoch
    this.host.refresh()
    let failure: Error | undefined
    const fail = (error: Error | undefined): void => {
      failure ??= error
      if (error) this.stop()
    }
    await this.start(claim, planFor(spec, catalog)).catch(fail)
    // The claim outlasts an instance that has done its work, or an ended source would be started again.
    await Promise.all([stopped, ...this.instances.map((instance) => instance.ended.then(fail))])
    await this.strikes
    await store.release(spec.name, claim.epoch)
    return failure
  }

  private async start({ epoch, terminated, instances: before }: Claim, plan: ModulePlan): Promise<void> {
    const { store, spec } = this
    const instances = reassign(spec, before)
    const hashes = [
      ...new Set([spec.code, ...plan.inputTimeCode, ...plan.outputs.map((output) => output.schemaCode)]),
    ].filter((hash) => typeof hash === 'string')
    const [assigned, code, states] = await Promise.all([
      store.assign(spec.name, epoch, instances),
      Promise.all(hashes.map(async (hash) => [hash, await this.host.codeOf(hash)] as const)).then(Object.fromEntries),
      Promise.all(
        instances.map(({ progress }) =>
          store.loadState(
            spec.name,
            progress.groups.flatMap(({ slots }) => slots),
          ),
        ),
      ),
    ])
    if (!assigned || this.stopping) return this.stop()
    for (const [rank, { progress, local }] of instances.entries()) {
      const assignment = { spec, rank, epoch, code, plan, progress, local, state: states[rank]!, terminated }
      const instance = new RunningInstance(assignment, this.host.gateFor(spec), this.tablesOnly, this)
      if (this.upstreamQuiet) instance.post({ type: 'upstream', quiet: true })
      this.instances.push(instance)
    }
  }
}
