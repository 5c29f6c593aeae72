import type { TimerClock } from '../../define/module.js'
import type { ModuleSpec } from '../../model/catalog.js'
import { ALL_SLOTS, type Slot } from '../../model/slots.js'
import type { Progress, Step, StoredState } from '../../model/step.js'
import { deepCopy } from '../../records/copy.js'
import { detached, idOf, type KeyId } from '../../records/key.js'
import { isPlainObject } from '../../records/record.js'
import { isEmpty, type KeptKey, replaying } from '../../records/state-format.js'
import { decodeValue, encodeValue } from '../../records/value.js'
import type { Assignment } from '../protocol.js'
import { Timers } from '../time/timers.js'
import { Cell } from './cell.js'
import { Changes } from './changes.js'

/** An instance's state. It keeps an image of each key that the step touches, so that the step can be taken back. */
export class StateTable {
  /** Holds `broadcastState`, which belongs to no slot. */
  readonly broadcast = new Cell(null, null, -1)
  /** For each slot, what is kept for the slot as a whole. */
  readonly slotCells: Cell[] = ALL_SLOTS.map((slot) => new Cell(undefined, null, slot))
  readonly timers: Record<TimerClock, Timers> = {
    event: new Timers('eventTimer', 'eventQueued'),
    wall: new Timers('wallTimer', 'wallQueued'),
  }
  readonly changes: Changes
  step = 0
  private readonly slots = ALL_SLOTS.map(() => new Map<KeyId, Cell>())
  private readonly spec: ModuleSpec
  /** Loaded slots with timers that are not yet queued. */
  private readonly timed = new Set<Slot>()
  /** The cells that this step has touched, and their images. Lists cost less than an object for each. */
  private touched: Cell[] = []
  private states: (object | undefined)[] = []
  /** Two for each: the event timer and the wall timer. */
  private times: (number | undefined)[] = []

  constructor(
    assignment: Pick<Assignment, 'spec' | 'state' | 'local'> & { progress: Pick<Progress, 'groups'> },
    private readonly migrate: (kept: KeptKey, from: number) => object,
  ) {
    const { spec, state, local, progress } = assignment
    this.spec = spec
    this.changes = new Changes(spec.stateVersion, (slot) => this.storedIn(slot))
    Array.from(this.load(state))
    this.own(progress.groups.flatMap(({ slots }) => slots))
    assignment.state = { snapshots: [], deltas: [] }
    if (local) this.broadcast.state = decodeValue(local) as object
  }

  /** Loads state for slots that are not yet its own, and pauses now and then. Follow with `own` or `forget`. */
  *load(state: StoredState): Generator<void> {
    const { name, stateVersion } = this.spec
    this.forget(state.snapshots.map(({ slot }) => slot))
    this.changes.loaded(state)
    const outdated = new Map<Cell, number>()
    yield* replaying(name, state, (slot, kept, version) => {
      const cell = this.cellFor(kept, slot)
      cell.state = kept.state
      cell.stored = !isEmpty(kept)
      cell.eventTimer = kept.eventTimer
      cell.wallTimer = kept.wallTimer
      if (kept.eventTimer !== undefined || kept.wallTimer !== undefined) this.timed.add(slot)
      if (!cell.stored) this.drop(cell)
      if (version < stateVersion) outdated.set(cell, version)
      else if (outdated.size > 0) outdated.delete(cell)
    })
    for (const [cell, version] of outdated) if (cell.state) cell.state = this.migrate(cell, version)
  }

  /** From now on these slots' timers fire, and their snapshots are this instance's to write. */
  own(slots: readonly Slot[]): void {
    for (const slot of slots.filter((each) => this.timed.delete(each))) {
      for (const cell of this.storedIn(slot)) for (const timers of Object.values(this.timers)) timers.enqueue(cell)
    }
    this.changes.own(slots)
  }

  /** Between steps. */
  forget(slots: readonly Slot[]): void {
    const hasTimers = Math.min(this.timers.event.next, this.timers.wall.next) < Number.POSITIVE_INFINITY
    for (const slot of slots) {
      // The queues pass over a cell whose timer is gone.
      if (hasTimers) for (const cell of this.storedIn(slot)) cell.eventTimer = cell.wallTimer = undefined
      this.slots[slot]!.clear()
      this.slotCells[slot] = new Cell(undefined, null, slot)
    }
    this.changes.forget(slots)
  }

  private cellFor({ key, part }: KeptKey, slot: Slot): Cell {
    if (key === undefined) return this.slotCells[slot]!
    const id = idOf(key)
    const cell = this.slots[slot]!.get(id) ?? this.add(new Cell(key, id, slot))
    return part === undefined ? cell : cell.partAt(part)
  }

  private add(cell: Cell): Cell {
    this.slots[cell.slot]!.set(cell.id, cell)
    return cell
  }

  knownCellOf(id: KeyId, slot: Slot): Cell | undefined {
    return this.slots[slot]!.get(id)
  }

  /** A key's cell, which holds only for this step. A new one must be touched. */
  cellOf(key: unknown, id: KeyId, slot: Slot): Cell {
    const known = this.knownCellOf(id, slot)
    if (known !== undefined) return known
    const ownId = typeof id === 'string' ? detached(id) : id
    return this.add(new Cell(key === id ? ownId : decodeValue(encodeValue(key, 'key')), ownId, slot))
  }

  /** The keys that hold something themselves. */
  keysIn(slot: Slot): Cell[] {
    return [...this.slots[slot]!.values()].filter((cell) => !isEmpty(cell))
  }

  private *storedIn(slot: Slot): Iterable<Cell> {
    yield this.slotCells[slot]!
    for (const cell of this.slots[slot]!.values()) {
      yield cell
      if (cell.partCount > 0) yield* cell.allParts()
    }
  }

  /** Call before a cell first changes in a step. Returns the copy of its state. */
  touch(cell: Cell): object | undefined {
    const { state, eventTimer, wallTimer } = cell
    const copy = state && deepCopy(state)
    cell.step = this.step
    cell.size = state === undefined || isPlainObject(state) ? 'flat' : 'tree'
    this.touched.push(cell)
    this.states.push(copy)
    this.times.push(eventTimer, wallTimer)
    return copy
  }

  /** For a change that no failing call takes back. */
  open(cell: Cell): Cell {
    if (cell.step !== this.step) this.touch(cell)
    return cell
  }

  /** Ends the step, and gives what to store. If a state cannot be stored, throws and changes nothing. */
  take(): Pick<Step, 'delta' | 'snapshots' | 'local'> {
    const { broadcast } = this
    const local = broadcast.step === this.step ? encodeValue(broadcast.state, 'broadcastState') : undefined
    const changes = this.changes.take(local ? this.touched.filter((cell) => cell !== broadcast) : this.touched)
    this.forgetImages()
    return { ...changes, local }
  }

  rewind(): void {
    for (const [index, cell] of this.touched.entries()) {
      cell.state = this.states[index]
      this.timers.event.set(cell, this.times[2 * index])
      this.timers.wall.set(cell, this.times[2 * index + 1])
    }
    this.forgetImages()
  }

  private forgetImages(): void {
    for (const cell of this.touched) {
      cell.stored = !isEmpty(cell)
      if (!cell.stored && cell !== this.broadcast) this.drop(cell)
    }
    this.touched = []
    this.states = []
    this.times = []
    this.step++
  }

  private drop(cell: Cell): void {
    cell.whole?.dropPart(cell)
    const whole = cell.whole ?? cell
    if (whole.key !== undefined && isEmpty(whole) && whole.partCount === 0) this.slots[whole.slot]!.delete(whole.id)
  }
}
