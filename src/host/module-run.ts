import { reassign } from '../manager/reassign.js'
import type { Catalog, ModuleSpec } from '../model/catalog.js'
import type { ModuleReport } from '../model/host.js'
import type { Step } from '../model/step.js'
import type { Claim, Outcome, Store } from '../store/store.js'
import { linkedCode } from './code/stored.js'
import type { Committer } from './committer.js'
import type { Feed } from './feed.js'
import { Rate } from './rates.js'
import { type InstanceOwner, RunningInstance } from './running-instance.js'

export interface RunOwner {
  id: string
  store: Store
  committer: Committer
  committed(step: Step, outcome: Outcome): void
  /** Something that the host tells others has changed. */
  reported(): void
}

/** For each of a module's outputs that has a schema, the bundle that holds it. */
function schemasOf(spec: ModuleSpec, catalog: Catalog): Record<string, string> {
  const streams = catalog.streams.filter((stream) => stream.code && spec.outputs.includes(stream.name))
  return Object.fromEntries(streams.map((stream) => [stream.name, stream.code!]))
}

/** Differs whenever a module's instances must be started anew. */
export function fingerprintOf(spec: ModuleSpec, catalog: Catalog): string {
  return JSON.stringify([spec, schemasOf(spec, catalog)])
}

/** A module's instances on this host, from one claim until they stop. */
export class ModuleRun implements InstanceOwner {
  readonly fingerprint: string
  /** Resolves, with the cause if it failed, once the claim is given up. */
  readonly ended: Promise<Error | undefined>
  readonly store: Store
  readonly committer: Committer
  epoch: number | undefined
  /** It has committed work, so an earlier failure is over. */
  advanced = false
  private readonly instances: RunningInstance[] = []
  private readonly read = new Rate()
  private readonly written = new Rate()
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
    this.fingerprint = fingerprintOf(spec, catalog)
    this.ended = this.run(catalog).catch((error: Error) => error)
  }

  get feeds(): Feed[] {
    return this.instances.map((instance) => instance.feed)
  }

  report(): ModuleReport {
    const { instances } = this
    const started = instances.length === this.spec.instances
    return {
      state: started && instances.every((instance) => instance.ready) ? 'running' : 'starting',
      inputRate: this.read.perSecond(),
      outputRate: this.written.perSecond(),
      waiting: started && instances.every((instance) => instance.waiting),
    }
  }

  tablesLoaded(): void {
    this.tablesOnly = false
    for (const feed of this.feeds) feed.tablesLoaded()
  }

  stop(): void {
    this.stopping = true
    for (const instance of this.instances) instance.stop()
    this.stopped()
  }

  committed(step: Step, outcome: Outcome, recordsRead: number): void {
    const written = step.appends.reduce((sum, append) => sum + append.count, 0)
    this.read.add(recordsRead)
    this.written.add(written)
    this.advanced ||= recordsRead + written > 0
    if (step.terminates) for (const instance of this.instances) instance.terminate()
    this.host.committed(step, outcome)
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
    let failure: Error | undefined
    const fail = (error: Error | undefined): void => {
      failure ??= error
      if (error) this.stop()
    }
    await this.start(claim, schemasOf(spec, catalog)).catch(fail)
    // The claim outlasts an instance that has done its work, or an ended source would be started again.
    await Promise.all([stopped, ...this.instances.map((instance) => instance.ended.then(fail))])
    await store.release(spec.name, claim.epoch)
    return failure
  }

  private async start({ epoch, terminated, instances: before }: Claim, schemas: Record<string, string>): Promise<void> {
    const { store, spec } = this
    const instances = reassign(spec, before)
    const hashes = [...new Set([spec.code, ...Object.values(schemas)])]
    const [assigned, code, states] = await Promise.all([
      store.assign(spec.name, epoch, instances),
      Promise.all(hashes.map(async (hash) => [hash, await linkedCode(store, hash)] as const)).then(Object.fromEntries),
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
      const assignment = { spec, rank, epoch, code, schemas, progress, local, state: states[rank]!, terminated }
      this.instances.push(new RunningInstance(assignment, this.tablesOnly, this))
    }
  }
}
