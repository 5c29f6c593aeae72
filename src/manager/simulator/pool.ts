import FlatQueue from 'flatqueue'
import { UsageError } from '../../model/errors.js'
import { limits } from '../../model/limits.js'
import { Queue } from './queue.js'
import { exponential, type Random, seeded } from './random.js'
import { bounds, type Setting } from './setting.js'

export interface Step {
  /** Of each of its records. */
  arrivedAt: number[]
  busyMs: number
}

export interface Listener {
  began(arrivedAt: number, waitMs: number): void
  committed(step: Step, now: number): void
}

interface Instance {
  queue: Queue
  busy: boolean
  stepMs: number
}

type Event = { kind: 'ready' } | { kind: 'stepped'; instance: Instance; step: Step } | { kind: 'stored'; step: Step }

/** A module's instances and the records that wait for them. After any call, `settle` lets them act on it. */
export class Pool {
  wanted: number
  private readonly working: Instance[] = []
  /** When each will be ready, earliest first. */
  private readonly starting: number[] = []
  /** Idle instances that may have a record to take. */
  private readonly free: Instance[] = []
  private readonly events = new FlatQueue<Event>()
  private readonly shared: Queue | undefined
  private readonly random: Random
  private turn = 0
  private redealt = 0

  constructor(
    private readonly setting: Setting,
    private readonly listener: Listener,
  ) {
    this.shared = setting.queue === 'shared' ? new Queue() : undefined
    this.random = seeded(setting.seed, 1)
    this.wanted = setting.min
    while (this.working.length < setting.min) this.join()
  }

  get atWork(): number {
    return this.working.length
  }

  /** Those that are starting, or finishing their last step, cost as much as any. */
  get paidFor(): number {
    return this.working.length + this.starting.length
  }

  get nextEventAt(): number {
    return this.events.peekValue() ?? Number.POSITIVE_INFINITY
  }

  arrive(now: number): void {
    const instance = this.working[this.turn++ % this.working.length]!
    instance.queue.push(now)
    if (!this.shared && !instance.busy && instance.queue.length === 1) this.free.push(instance)
  }

  takeEvent(now: number): void {
    const event = this.events.pop()!
    if (event.kind === 'ready') return
    if (event.kind === 'stepped') {
      event.instance.busy = false
      if (this.shared || event.instance.queue.length > 0) this.free.push(event.instance)
      const { overheadMs } = this.setting
      if (overheadMs > 0) {
        this.events.push({ kind: 'stored', step: event.step }, now + overheadMs)
        return
      }
    }
    this.listener.committed(event.step, now)
  }

  settle(now: number): void {
    if (this.paidFor !== this.wanted || this.starting[0]! <= now) this.resize(now)
    while (this.free.length > 0 && this.free.at(-1)!.queue.length > 0) this.step(this.free.pop()!, now)
  }

  private resize(now: number): void {
    const { working, starting } = this
    const readyAt = now + this.setting.startupMs
    if (this.paidFor < this.wanted && readyAt > now) this.events.push({ kind: 'ready' }, readyAt)
    while (this.paidFor < this.wanted) starting.push(readyAt)
    while (this.paidFor > this.wanted && starting.length > 0) starting.pop()
    const before = working.length
    for (; starting[0]! <= now; starting.shift()) this.join()
    const left: Instance[] = []
    for (let at = working.length - 1; at >= 0 && working.length > this.wanted; at--) {
      if (!working[at]!.busy) left.push(...working.splice(at, 1))
    }
    if (!this.shared) {
      if (working.length !== before) this.redeal(left)
    } else for (const instance of left) this.free.splice(this.free.lastIndexOf(instance), 1)
  }

  private join(): void {
    const instance = { queue: this.shared ?? new Queue(), busy: false, stepMs: limits.stepMsMin }
    this.working.push(instance)
    if (this.shared) this.free.push(instance)
  }

  /** Slots move with the records that wait in them. */
  private redeal(left: Instance[]): void {
    const all = [...this.working, ...left]
    const times = new Float64Array(all.reduce((sum, { queue }) => sum + queue.length, 0))
    this.redealt += times.length + all.length
    if (this.redealt > bounds.redealt) {
      throw new UsageError('The count changes too often under too long a backlog to simulate. Try a shorter load.')
    }
    let at = 0
    for (const instance of all) {
      while (instance.queue.length > 0) times[at++] = instance.queue.shift()
      if (times.length > 1000) instance.queue = new Queue()
    }
    this.free.length = 0
    // The oldest go to those who can start on them at once.
    this.turn = Math.max(
      0,
      this.working.findIndex(({ busy }) => !busy),
    )
    for (const time of times.sort()) this.arrive(time)
  }

  private step(instance: Instance, now: number): void {
    const { serviceMs, distribution } = this.setting
    const step: Step = { arrivedAt: [], busyMs: 0 }
    const rowsMax = this.shared ? 1 : Math.min(instance.queue.length, limits.stepRowsMax)
    // As in the engine, slow calls are committed early, unless their records have waited far longer already.
    const isRipe = (): boolean =>
      serviceMs >= 1 && step.busyMs >= Math.max(limits.promptStepMs, (now + step.busyMs - step.arrivedAt[0]!) / 4)
    while (step.arrivedAt.length < rowsMax && step.busyMs < instance.stepMs && !isRipe()) {
      const arrivedAt = instance.queue.shift()
      this.listener.began(arrivedAt, now + step.busyMs - arrivedAt)
      step.arrivedAt.push(arrivedAt)
      step.busyMs += distribution === 'fixed' ? serviceMs : exponential(this.random, serviceMs)
    }
    instance.stepMs = step.busyMs < instance.stepMs ? limits.stepMsMin : Math.min(2 * instance.stepMs, limits.stepMsMax)
    instance.busy = true
    this.events.push({ kind: 'stepped', instance, step }, now + step.busyMs)
  }
}
