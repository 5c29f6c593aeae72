import { endsWhenQuiet, type InputSpec, type ModuleSpec } from '../../model/catalog.js'
import { endMarkOf } from '../../model/dealing.js'
import { comparePositions, type Position } from '../../model/log.js'
import { endReached, inputStanding, inputWatermark, lowestPosition, markAt, mergeGroups } from '../../model/progress.js'
import { SLOT_COUNT, type Slot } from '../../model/slots.js'
import type { Progress, SlotGroup } from '../../model/step.js'
import { combine } from '../../model/watermark.js'
import type { HostLink } from '../link.js'
import type { EventClock } from '../time/event-clock.js'

/** A start row past every row: for a slot that has passed the entry, or is another instance's. */
export const NEVER = 2 ** 31 - 1

function startRow(position: Position, seq: number): number {
  return position.seq > seq ? NEVER : position.seq === seq ? position.row : 0
}

/** Keeps where an instance's slots stand in its inputs. */
export class Tracker {
  private progress: Progress
  private atLastStep: Progress

  constructor(
    private readonly spec: ModuleSpec,
    progress: Progress,
    private readonly link: Pick<HostLink, 'instances' | 'quietMark'>,
  ) {
    this.progress = structuredClone(progress)
    this.atLastStep = progress
  }

  get groups(): readonly SlotGroup[] {
    return this.progress.groups
  }

  get recordsPassed(): number {
    return Object.values(this.progress.positions).reduce((sum, { offset }) => sum + offset, 0)
  }

  get finished(): boolean {
    return this.progress.finished
  }

  get active(): boolean {
    return !this.finished && !this.groups.every((group) => this.hasEnded(group))
  }

  /** No input will bring anything for now, and at least one has not ended. */
  get inputsIdle(): boolean {
    return this.groups.every((group) => inputStanding(this.spec, this.progress, group).status === 'idle')
  }

  inputWatermark(group: SlotGroup): number | null {
    return inputWatermark(this.spec, this.progress, group)
  }

  /** By slot. */
  watermarks(): Float64Array {
    const watermarks = new Float64Array(SLOT_COUNT)
    for (const { slots, watermark } of this.groups)
      for (const slot of slots) watermarks[slot] = watermark ?? Number.NEGATIVE_INFINITY
    return watermarks
  }

  /** The first row of this entry that the instance as a whole has not seen. */
  ownStartRow(input: InputSpec, seq: number): number {
    return startRow(this.progress.positions[input.id]!, seq)
  }

  /** The first row of this entry that each slot needs; one number if all slots are here and agree. */
  startRows(input: InputSpec, seq: number): Int32Array | number {
    if (input.policy === 'broadcast') return this.ownStartRow(input, seq)
    const { groups } = this
    if (groups[0]?.slots.length === SLOT_COUNT) return startRow(groups[0].positions[input.id]!, seq)
    if (groups.every(({ positions }) => positions[input.id]!.seq > seq)) return NEVER
    const rows = new Int32Array(SLOT_COUNT).fill(NEVER)
    for (const { slots, positions } of groups)
      for (const slot of slots) rows[slot] = startRow(positions[input.id]!, seq)
    return rows
  }

  /** All before `position` is done. Slots that stood further on stay there. */
  advance(input: InputSpec, position: Position): void {
    const holders = input.policy === 'broadcast' ? [this.progress] : [this.progress, ...this.groups]
    for (const { positions } of holders) {
      if (comparePositions(positions[input.id]!, position) < 0) positions[input.id] = position
    }
  }

  /** These slots stand at an end, and have done its work. */
  hasEnded(group: SlotGroup): boolean {
    return endReached(this.spec, this.progress, group) === group.endMark
  }

  /** These slots have read no record since they did an end's work, though their inputs may have woken. */
  owesNoEnd(group: SlotGroup): boolean {
    return markAt(this.spec, this.progress, group) === group.endMark
  }

  /** Slots that stand at an end and have not yet done its work. */
  dueEnd(): { group: SlotGroup; mark: number } | undefined {
    for (const group of this.groups) {
      const mark = endReached(this.spec, this.progress, group)
      if (mark !== undefined && mark !== group.endMark && (!endsWhenQuiet(this.spec) || mark <= this.link.quietMark))
        return { group, mark }
    }
    return undefined
  }

  /** These slots of the group have done an end's work. */
  passEnd(group: SlotGroup, slots: Slot[], mark: number): void {
    const passed = { ...group, slots, positions: { ...group.positions }, endMark: mark }
    group.slots = group.slots.filter((slot) => !slots.includes(slot))
    this.progress.groups = mergeGroups([...this.groups, passed])
  }

  /** True the first time for each end. Slots that come later may bring an instance to the same one again. */
  endsInstance(mark: number): boolean {
    const isFirst = this.progress.endedAt !== mark
    this.progress.endedAt = mark
    return isFirst
  }

  finish(): void {
    this.progress.finished = true
    for (const group of this.groups) group.finished = true
  }

  notePrepared(slots: Slot[]): void {
    this.progress.prepared = slots.length > 0 ? slots : undefined
    this.atLastStep = structuredClone(this.progress)
  }

  /** Between steps, and to be followed by `take`. Gives where the slots stood. */
  give(slots: Slot[], eventClock: EventClock | undefined): Progress {
    const share = (given: boolean): SlotGroup[] =>
      structuredClone(this.progress.groups)
        .map((group) => ({ ...group, slots: group.slots.filter((slot) => slots.includes(slot) === given) }))
        .filter((group) => group.slots.length > 0)
    const { failures: _failures, prepared: _prepared, ...own } = this.progress
    const leaving = new Tracker(this.spec, { ...own, groups: share(true) }, this.link)
    this.progress.groups = share(false)
    return leaving.take(eventClock)
  }

  /** Likewise. */
  adopt({ groups }: Progress): void {
    this.progress.groups = [...this.groups, ...groups]
  }

  /** Ends the step, and gives what to store. */
  take(eventClock?: EventClock): Progress {
    const { progress } = this
    progress.groups = mergeGroups(this.groups)
    progress.endMark = endMarkOf(this.groups)
    progress.reach = this.spec.inputs.reduce(
      (sum, input) => sum + (input.feedback ? 0 : lowestPosition(input, [progress]).seq),
      0,
    )
    const lowest = combine(this.groups.map(({ watermark }) => ({ status: 'active', watermark }))).watermark
    progress.watermark = eventClock ? eventClock.take() : lowest
    const timersDone = this.groups.every((group) => this.inputWatermark(group) === group.watermark)
    const idle = eventClock
      ? eventClock.idle || (eventClock.starved && this.link.instances > 1)
      : this.inputsIdle && timersDone
    progress.status = !this.active ? 'ended' : idle ? 'idle' : 'active'
    this.atLastStep = structuredClone(progress)
    return this.atLastStep
  }

  rewind(): void {
    this.progress = structuredClone(this.atLastStep)
  }
}
