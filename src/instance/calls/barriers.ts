import { crc32 } from 'node:zlib'
import type { TimerClock } from '../../define/module.js'
import { SLOT_COUNT, type Slot } from '../../model/slots.js'
import type { SlotGroup } from '../../model/step.js'
import type { Delivery } from '../input/delivery.js'
import type { Tracker } from '../input/tracker.js'
import type { Logic } from '../logic/logic.js'
import type { Cell } from '../state/cell.js'
import type { StateTable } from '../state/table.js'
import type { StepBound } from '../step-bound.js'
import { timerHash } from '../time/timer-hash.js'
import type { Call, Hook } from './call.js'
import type { Caller } from './caller.js'
import { type Dispatcher, SINGLE_SLOT } from './dispatcher.js'

const FOR_EVER = Number.POSITIVE_INFINITY

/** The calls that run alone, between records: announcements, timers and ends. */
export class Barriers {
  constructor(
    private readonly logic: Logic,
    private readonly caller: Caller,
    private readonly dispatcher: Dispatcher,
    private readonly table: StateTable,
    private readonly tracker: Tracker,
    private readonly bound: StepBound,
  ) {}

  /** Something is due that no new entry need bring about. */
  get due(): boolean {
    const { tracker } = this
    const passed = (group: SlotGroup): boolean => this.table.timers.event.next <= (group.watermark ?? -FOR_EVER)
    const rising = (group: SlotGroup): boolean => tracker.inputWatermark(group) !== group.watermark
    if (tracker.groups.length === 0) return false
    return tracker.dueEnd() !== undefined || tracker.groups.every(passed) || tracker.groups.some(rising)
  }

  async announce(delivery: Delivery): Promise<void> {
    const { onAnnounce } = this.logic
    if (onAnnounce) await this.dispatcher.drain()
    if (this.bound.reached) return
    delivery.at++
    if (!onAnnounce) return
    const call = this.callFor(
      'onAnnounce',
      this.dispatcher.singleCell(),
      delivery.entry.seq,
      crc32(delivery.input.spec.id),
    )
    call.delivery = delivery
    call.origin = { kind: 'announcement', stream: delivery.input.stream }
    call.time = delivery.causeOf(0).time
    call.shared = true
    await this.caller.run(call, onAnnounce, call.subject())
  }

  /** Fires the timers that the clock and the watermarks have passed, and does the work of any end. */
  async pass(now: number): Promise<void> {
    const { tracker, logic, bound } = this
    if (this.table.timers.wall.next <= now) await this.fire('wall', now, undefined, false)
    for (const group of tracker.groups) {
      const watermark = tracker.inputWatermark(group)
      const hasTimers = logic.onTimer !== undefined || this.table.timers.event.next < FOR_EVER
      if (watermark === null || (hasTimers && !(await this.fire('event', watermark, group, false)))) continue
      group.watermark = watermark
    }
    for (let due = tracker.dueEnd(); due && !bound.reached; due = tracker.dueEnd()) {
      const passed = await this.end(due.group, due.mark, true)
      tracker.passEnd(due.group, passed, due.mark)
      if (!tracker.active) await this.endInstance(due.mark)
    }
  }

  /** A terminated module ends as if its inputs had. */
  async finish(): Promise<void> {
    const { groups } = this.tracker
    const open = groups.filter((group) => !group.finished && !this.tracker.owesNoEnd(group))
    // Below every mark of a real end, and new for each place at which the module is terminated.
    const mark = -this.tracker.recordsPassed
    for (const group of open) await this.end(group, mark, false)
    if (open.length > 0 && !groups.some(({ finished }) => finished)) await this.endInstance(mark)
    this.tracker.finish()
  }

  /** True if none up to `limit` is left in the group. */
  private async fire(
    clock: TimerClock,
    limit: number,
    group: SlotGroup | undefined,
    ended: boolean,
    bounded = true,
  ): Promise<boolean> {
    const timers = this.table.timers[clock]
    if (timers.next > limit && limit === group?.watermark) return true
    // A call in flight may yet set a timer.
    await this.dispatcher.drain()
    const slots =
      group && group.slots.length < SLOT_COUNT && this.tracker.groups.length > 1 ? new Set(group.slots) : undefined
    const others: Cell[] = []
    try {
      for (let cell = timers.take(limit); cell; cell = timers.take(limit)) {
        const stop = bounded && this.bound.reached
        if (stop || (slots && !slots.has(cell.slot))) others.push(cell)
        else {
          const waiting = this.fireOne(cell, clock, ended, group)
          if (waiting) await waiting
          this.bound.tick()
        }
        if (stop) return false
      }
      return true
    } finally {
      for (const cell of others) timers.enqueue(cell)
    }
  }

  private fireOne(
    cell: Cell,
    clock: TimerClock,
    ended: boolean,
    group: SlotGroup | undefined,
  ): Promise<void> | undefined {
    const { logic, table } = this
    const time = table.timers[clock].get(cell)!
    table.timers[clock].set(table.open(cell), undefined)
    // An upgrade may have dropped the hook and left its timers.
    if (!logic.onTimer) return undefined
    const call = this.callFor('onTimer', cell, time, timerHash(clock, cell))
    call.origin = { kind: 'timer', key: cell.key }
    call.clock = clock
    call.ended = ended
    call.time = clock === 'event' ? time - logic.timerLeadMs : this.presentTime(group)
    const waiting = this.caller.run(call, logic.onTimer, time)
    const settle = (): undefined => void logic.afterTimer?.(table, cell, time, ended)
    return waiting ? waiting.then(settle) : settle()
  }

  /** Gives the slots whose work for the end is done. */
  private async end(group: SlotGroup, mark: number, bounded: boolean): Promise<Slot[]> {
    const { logic, caller } = this
    await this.dispatcher.drain()
    for (const clock of ['event', 'wall'] as const)
      if (!(await this.fire(clock, FOR_EVER, group, true, bounded))) return []
    const passed: Slot[] = []
    if (bounded && this.bound.reached) return passed
    if (!logic.onEnd || !logic.byKey) return group.slots
    for (const slot of group.slots) {
      const cells = !logic.single ? this.table.keysIn(slot) : slot === SINGLE_SLOT ? [this.dispatcher.singleCell()] : []
      // A slot passes an end whole, so a step that must stop before some call stops before its slot.
      if (bounded && caller.calls > 0 && caller.calls + cells.length > (caller.retake?.limit ?? FOR_EVER)) {
        this.bound.reached = true
        break
      }
      for (const cell of cells) {
        const waiting = this.callEnd(cell, mark, group)
        if (waiting) await waiting
      }
      passed.push(slot)
      if (this.bound.check() && bounded) break
    }
    return passed
  }

  private async endInstance(mark: number): Promise<void> {
    if (this.logic.onEnd && !this.logic.byKey && this.tracker.endsInstance(mark))
      await this.callEnd(undefined, mark, undefined)
  }

  private callEnd(cell: Cell | undefined, mark: number, group: SlotGroup | undefined): Promise<void> | undefined {
    const call = this.callFor('onEnd', cell, mark, crc32(`end ${cell?.id}`))
    call.origin = { kind: 'end', key: cell?.key ?? null }
    call.shared = cell === undefined
    call.ended = true
    call.time = this.presentTime(group)
    return this.caller.run(call, this.logic.onEnd!, mark)
  }

  /** The event time of output that no record and no event timer has led to. */
  private presentTime(group: SlotGroup | undefined): number {
    return Math.max(...(group ? [group] : this.tracker.groups).map(({ watermark }) => watermark ?? Number.NaN))
  }

  private callFor(hook: Hook, cell: Cell | undefined, number: number, subjectHash: number): Call {
    const call = this.caller.next()
    call.hook = hook
    call.cell = cell
    call.number = number
    call.kind = -1 - subjectHash
    call.row = 0
    call.delivery = call.batch = call.clock = call.facts = undefined
    call.mayEmit = true
    call.shared = call.ended = call.late = false
    return call
  }
}
