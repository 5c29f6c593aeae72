import { slotsOf } from '../model/placement.js'
import type { Slot } from '../model/slots.js'
import type { Handover, Step } from '../model/step.js'
import type { Inbox } from './input/inbox.js'
import type { Tracker } from './input/tracker.js'
import type { HostLink } from './link.js'
import type { Move } from './protocol.js'
import type { StateTable } from './state/table.js'
import type { EventClock } from './time/event-clock.js'

/** State for other slots is loaded for so long between two steps, so that the instance's own go on. */
const LOADING_MS = 4

/** Takes slots in and lets them go, between steps. */
export class Moves {
  private arriving: Slot[] = []
  private awaitsTopUp = false
  private loading: Iterator<void> | undefined = undefined

  constructor(
    private readonly link: HostLink,
    private readonly table: StateTable,
    private readonly tracker: Tracker,
    private readonly inbox: Inbox,
    private readonly eventClock: EventClock | undefined,
  ) {}

  get due(): boolean {
    return this.link.moves.length > 0 || this.loading !== undefined
  }

  /** Whether a step that has taken so long should end for them. Loading takes turns with the instance's own work. */
  presses(stepMs: number): boolean {
    return this.link.moves.length > 0 || (this.loading !== undefined && stepMs >= LOADING_MS)
  }

  /** Gives what a step must say of them, if one must. */
  make(): Pick<Step, 'handovers' | 'adopts'> | undefined {
    const made = { handovers: [] as Handover[], adopts: [] as number[] }
    for (const move of this.link.moves.splice(0)) {
      if (move.type === 'prepare') this.prepare(move)
      else if (move.type === 'top-up') this.topUp(move)
      else if (move.type === 'give') made.handovers.push(...this.give(move))
      else made.adopts.push(this.adopt(move))
    }
    const prepared =
      this.loading !== undefined && this.load(this.tracker.groups.length > 0 ? LOADING_MS : Number.POSITIVE_INFINITY)
    return prepared || made.handovers.length + made.adopts.length > 0 ? made : undefined
  }

  private prepare({ slots, state, first }: Move & { type: 'prepare' }): void {
    this.table.forget(this.arriving)
    this.tracker.notePrepared([])
    this.arriving = slots
    this.awaitsTopUp = first
    this.loading = this.table.load(state)
  }

  private topUp({ state }: Move & { type: 'top-up' }): void {
    this.load(Number.POSITIVE_INFINITY)
    this.awaitsTopUp = false
    this.loading = this.table.load(state)
  }

  /** True once the slots are prepared. */
  private load(forMs: number): boolean {
    const { clock } = this.link
    for (const until = clock.elapsed() + forMs; this.loading?.next().done === false; )
      if (clock.elapsed() >= until) return false
    if (this.loading && this.awaitsTopUp) this.link.post({ type: 'loaded' })
    this.loading = undefined
    if (!this.awaitsTopUp) this.tracker.notePrepared(this.arriving)
    return !this.awaitsTopUp
  }

  private give({ to, slots }: Move & { type: 'give' }): Handover[] {
    const progress = this.tracker.give(slots, this.eventClock)
    this.table.forget(slotsOf(progress))
    this.inbox.reopen()
    return progress.groups.length > 0 ? [{ to, progress }] : []
  }

  private adopt({ id, progress, state, whole, entries = [] }: Move & { type: 'adopt' }): number {
    const { table, tracker } = this
    const slots = slotsOf(progress)
    this.arriving = this.arriving.filter((slot) => !slots.includes(slot))
    this.load(Number.POSITIVE_INFINITY)
    if (whole) table.forget(slots)
    Array.from(table.load(state))
    table.own(slots)
    this.eventClock?.adopt(progress.watermark, tracker.groups.length === 0)
    tracker.adopt(progress)
    this.inbox.restart(entries)
    return id
  }
}
