import { Unreachable } from '../../dist/model/errors.js'
import type { Backend, Commit } from '../../dist/store/backend.js'
import type { Stage } from '../../dist/testing/stage/stage.js'
import { VirtualProcess } from '../../dist/testing/stage/virtual-process.js'
import type { Random } from './random.js'

export const NETWORK_FAULT = 'The simulation cut the line to the database.'

type Operation = Exclude<keyof Backend, 'remote' | 'inlineBytesMax' | 'shards' | 'watch' | 'close'>

/** What lies between a host and its database. It does all that the contract of `Backend` allows. */
export class Network {
  /** From here on nothing fails. */
  calm = false
  /** As a server's, with calls that overtake one another and news that is lost. */
  private readonly remote: boolean
  private readonly inlineBytesMax: number
  private readonly commitFaultChance: number
  private readonly otherFaultChance: number
  private readonly cutUntil = new Map<VirtualProcess, number>()
  /** Carries writes whose senders have given up on them, and may have died. */
  private straggler: Backend | undefined

  constructor(
    private readonly random: Random,
    private readonly stage: () => Stage,
    private readonly note: (fault: string) => void,
  ) {
    this.remote = random.chance(0.6)
    this.inlineBytesMax = this.remote && random.chance(0.3) ? 500 : 1 << 20
    this.commitFaultChance = random.pick([0, 0.03, 0.15])
    this.otherFaultChance = random.pick([0, 0, 0.01])
  }

  cutOff(process: VirtualProcess, ms: number): void {
    this.cutUntil.set(process, process.timeline.now + ms)
  }

  wrap(backend: Backend, process: VirtualProcess): Backend {
    const { random, remote, inlineBytesMax } = this
    const own: Partial<Backend> = {
      remote,
      inlineBytesMax,
      watch: (listener) =>
        backend.watch((revision) => this.isCut(process) || (remote && this.fails(0.02)) || listener(revision)),
      read: (range, bytesMax) => this.carry(backend, process, 'read', [range, random.chance(0.2) ? 1 : bytesMax]),
    }
    return new Proxy(backend, {
      get: (_, name: Operation) =>
        own[name] ?? (backend[name] && ((...args: unknown[]) => this.carry(backend, process, name, args))),
    })
  }

  private async carry<Result>(
    backend: Backend,
    process: VirtualProcess,
    operation: Operation,
    args: unknown[],
  ): Promise<Result> {
    const { random } = this
    const call = (): Promise<Result> => Reflect.apply(backend[operation], backend, args)
    const wait = (msMax: number) => new Promise<void>((resolve) => process.after(random.between(1, msMax), resolve))
    const isCommit = operation === 'commit'
    if (this.remote && random.chance(0.1)) await wait(10)
    if (this.isCut(process)) {
      await wait(200)
      throw new Unreachable(NETWORK_FAULT)
    }
    if (!this.fails(isCommit ? this.commitFaultChance : this.otherFaultChance)) {
      const result = await call()
      if (this.remote && random.chance(0.1)) await wait(10)
      return result
    }
    const fates = ['lost', 'unanswered', 'late', 'resent'] as const
    const fate = random.pick(fates.slice(0, isCommit ? 4 : operation === 'renew' ? 3 : 2))
    this.note(`${fate} ${isCommit ? 'revision' : 'request'}`)
    if (fate === 'unanswered') await call()
    if (fate === 'late') this.sendLate(operation, args)
    if (fate !== 'resent') throw new Unreachable(NETWORK_FAULT)
    // The driver had no answer, and sends it again. The first may have landed, or may yet.
    if (random.chance(0.5)) await backend.commit(args[0] as Commit)
    else this.sendLate(operation, args)
    return call()
  }

  private sendLate(operation: Operation, args: unknown[]): void {
    const { store, timeline } = this.stage()
    this.straggler ??= store.backend(new VirtualProcess(timeline, {}))
    const { straggler } = this
    const own = structuredClone(args)
    const lateMs = this.random.between(0, this.random.pick([3, 40, 1500]))
    timeline.after(lateMs, () => Reflect.apply(straggler[operation], straggler, own))
  }

  private isCut(process: VirtualProcess): boolean {
    return (this.cutUntil.get(process) ?? 0) > process.timeline.now
  }

  private fails(chance: number): boolean {
    return !this.calm && this.random.chance(chance)
  }
}
