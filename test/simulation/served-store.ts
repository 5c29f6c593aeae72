import { systemClock } from '../../dist/model/clock.js'
import type { Backend, Commit, Turn } from '../../dist/store/backend.js'
import { patiently } from '../../dist/store/patience.js'
import { type Request, StageStore } from '../../dist/testing/stage/stage-store.js'
import type { Timeline } from '../../dist/testing/stage/timeline.js'

/** On the server's clock. The timeline ends a turn or a lease sooner. */
const LONG_MS = 3_600_000

/** A real database on a stage. Calls reach it one at a time, and the timeline's clock stands in for its own. */
export class ServedStore extends StageStore {
  private queue: Promise<unknown> = Promise.resolve()
  private turn: { writer: string; until: number } | undefined
  private readonly uploadedAt = new Map<string, number>()

  /** `backends` are all of one store. The processes take them in turn. */
  constructor(
    timeline: Timeline,
    private readonly backends: Backend[],
  ) {
    super(timeline)
  }

  /** The backends stay their opener's. */
  close(): void {}

  protected perform(request: Request): Promise<unknown> {
    const backend = this.backends[request.connection % this.backends.length]!
    // A server that is slow to answer is no part of the seed.
    const done = this.queue.then(() => patiently(systemClock, () => this.send(request, backend)))
    this.queue = done.catch(() => {})
    return done
  }

  private async send({ operation, args, overrules }: Request, backend: Backend): Promise<unknown> {
    const { now } = this.timeline
    if (this.turn && (overrules || this.turn.until <= now)) await this.look(backend, 0, { ...this.turn, ms: 0 })
    switch (operation) {
      case 'look':
        return this.look(backend, ...(args as [number, Turn?]))
      case 'commit': {
        const landed = await backend.commit(args[0] as Commit)
        if (landed) this.turn = undefined
        return landed
      }
      case 'renew': {
        const [id, report, leaseMs] = args as Parameters<Backend['renew']>
        return backend.renew(id, JSON.stringify({ report, expiresAt: now + leaseMs }), LONG_MS)
      }
      case 'leases':
        return (await backend.leases()).map(({ id, report }) => ({ id, ...JSON.parse(report) }))
      case 'looseOwners':
        return (await backend.looseOwners()).map(({ owner }) => ({ owner, uploadedAt: this.uploadedAt.get(owner)! }))
      case 'upload':
        this.uploadedAt.set(args[0] as string, now)
    }
    return Reflect.apply(backend[operation as 'read'], backend, args)
  }

  private async look(backend: Backend, since: number, turn?: Turn) {
    const { now } = this.timeline
    const look = await backend.look(since, turn && { writer: turn.writer, ms: turn.ms > 0 ? LONG_MS : 0 })
    if (turn && look.hasTurn) this.turn = turn.ms > 0 ? { writer: turn.writer, until: now + turn.ms } : undefined
    return { ...look, now }
  }
}
