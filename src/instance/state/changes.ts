import { limits } from '../../model/limits.js'
import { SLOT_COUNT, type Slot } from '../../model/slots.js'
import type { Delta, Snapshot, StoredState } from '../../model/step.js'
import { isEmpty, StateWriter } from '../../records/state-format.js'
import type { Cell } from './cell.js'

const DELTA_BYTES_MIN = 256 * 1024
/** Of one step. It takes a few milliseconds to write, for which the instance's records wait. */
const SWEEP_BYTES_MIN = 128 * 1024
/** What a delta costs to load, beside its bytes. */
const DELTA_OVERHEAD_BYTES = 4096

/**
 * Writes a step's changes to state. Once deltas outweigh the state twice, a sweep replaces them with whole slots,
 * a few in each step. So a restart reads a small multiple of the state, however long the history.
 */
export class Changes {
  /** Slots that the running sweep has yet to write. */
  private due: Slot[] = []
  private readonly snapshotBytes = new Float64Array(SLOT_COUNT)
  private readonly owned = new Set<Slot>()
  private readonly changed = new Set<Slot>()
  /** Stored with an earlier version. */
  private readonly outdated = new Set<Slot>()
  private deltaBytes = 0
  private lastDeltaBytes = 0

  constructor(
    private readonly stateVersion: number,
    private readonly cellsIn: (slot: Slot) => Iterable<Cell>,
  ) {}

  /** Migrated state is written without waiting for input, so that a later version need not know the old one. */
  get urgent(): boolean {
    return this.outdated.size > 0 && this.due.some((slot) => this.outdated.has(slot))
  }

  loaded({ snapshots, deltas }: StoredState): void {
    this.note(snapshots, deltas)
    for (const { stateVersion, slots } of [...snapshots.map((each) => ({ ...each, slots: [each.slot] })), ...deltas]) {
      if (stateVersion < this.stateVersion) for (const slot of slots) this.outdated.add(slot)
    }
  }

  own(slots: readonly Slot[]): void {
    for (const slot of slots) this.owned.add(slot)
    this.planSweep()
    this.due = [...new Set([...slots.filter((slot) => this.outdated.has(slot)), ...this.due])]
  }

  forget(slots: readonly Slot[]): void {
    for (const slot of slots) {
      for (const set of [this.owned, this.changed, this.outdated]) set.delete(slot)
      this.snapshotBytes[slot] = 0
    }
    this.due = this.due.filter((slot) => this.owned.has(slot))
  }

  /** If a state cannot be stored, throws and changes nothing. */
  take(touched: Cell[]): { delta: Delta | undefined; snapshots: Snapshot[] } {
    const writer = new StateWriter()
    const snapshots = this.snapshots(writer)
    const delta = this.delta(writer, touched, new Set(snapshots.map((snapshot) => snapshot.slot)))
    this.note(snapshots, delta ? [delta] : [])
    this.due = this.due.slice(snapshots.length)
    this.planSweep()
    return { delta, snapshots }
  }

  private note(snapshots: Snapshot[], deltas: Delta[]): void {
    for (const { slot, chunks } of snapshots) {
      this.snapshotBytes[slot] = chunks.reduce((sum, chunk) => sum + chunk.length, 0)
      this.changed.delete(slot)
      this.outdated.delete(slot)
    }
    for (const { slots, bytes } of deltas) {
      for (const slot of slots) this.changed.add(slot)
      this.deltaBytes += bytes.length + DELTA_OVERHEAD_BYTES
      this.lastDeltaBytes = bytes.length
    }
  }

  private planSweep(): void {
    if (this.due.length > 0) return
    if (this.deltaBytes < Math.max(DELTA_BYTES_MIN, 2 * this.snapshotBytes.reduce((sum, bytes) => sum + bytes, 0)))
      return
    this.due = [...this.changed].filter((slot) => this.owned.has(slot))
    this.deltaBytes = 0
  }

  private delta(writer: StateWriter, touched: Cell[], covered: Set<Slot>): Delta | undefined {
    const bySlot: (Cell[] | undefined)[] = new Array(SLOT_COUNT)
    const slots: Slot[] = []
    for (const cell of touched) {
      if ((covered.size > 0 && covered.has(cell.slot)) || (!cell.stored && isEmpty(cell))) continue
      const cells = bySlot[cell.slot]
      if (cells) cells.push(cell)
      else {
        bySlot[cell.slot] = [cell]
        slots.push(cell.slot)
      }
    }
    if (slots.length === 0) return undefined
    for (const slot of slots) {
      for (const cell of bySlot[slot]!) writer.add(cell)
      writer.endSection(slot)
    }
    return { stateVersion: this.stateVersion, slots: slots, bytes: writer.seal() }
  }

  private snapshots(writer: StateWriter): Snapshot[] {
    const snapshots: Snapshot[] = []
    // More than the deltas add, or the sweep would fall behind them.
    let bytesLeft = Math.max(SWEEP_BYTES_MIN, 2 * this.lastDeltaBytes)
    for (const slot of this.due) {
      const chunks: Uint8Array[] = []
      const cut = (): void => {
        bytesLeft -= writer.bytes
        writer.endSection(slot)
        chunks.push(writer.seal())
      }
      for (const cell of this.cellsIn(slot)) {
        if (!isEmpty(cell)) writer.add(cell)
        if (writer.bytes >= limits.snapshotBytesMax) cut()
      }
      if (writer.bytes > 0) cut()
      snapshots.push({ stateVersion: this.stateVersion, slot, chunks })
      if (bytesLeft <= 0) break
    }
    return snapshots
  }
}
