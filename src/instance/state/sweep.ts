import { SLOT_COUNT, type Slot } from '../../model/slots.js'
import type { Delta, Snapshot, StoredState } from '../../model/step.js'

const DELTA_BYTES_MIN = 256 * 1024
/** What a delta costs to load, beside its bytes. */
const DELTA_OVERHEAD_BYTES = 256

/**
 * Decides when slots are written whole. Once deltas outweigh the state twice, a sweep replaces them,
 * a few slots in each step. So a restart reads a small multiple of the state, however long the history.
 */
export class Sweep {
  /** Slots that the running sweep has yet to write. */
  due: Slot[] = []
  private readonly snapshotBytes = new Float64Array(SLOT_COUNT)
  private readonly changed = new Set<Slot>()
  private deltaBytes = 0
  lastDeltaBytes = 0

  constructor({ snapshots, deltas }: StoredState) {
    this.note(snapshots, deltas)
  }

  note(snapshots: Snapshot[], deltas: Delta[]): void {
    for (const { slot, chunks } of snapshots) {
      this.snapshotBytes[slot] = chunks.reduce((sum, chunk) => sum + chunk.length, 0)
      this.changed.delete(slot)
    }
    this.due = this.due.slice(snapshots.length)
    for (const { slots, bytes } of deltas) {
      for (const slot of slots) this.changed.add(slot)
      this.deltaBytes += bytes.length + DELTA_OVERHEAD_BYTES
      this.lastDeltaBytes = bytes.length
    }
    if (this.due.length > 0 || this.deltaBytes < DELTA_BYTES_MIN) return
    if (this.deltaBytes < 2 * this.snapshotBytes.reduce((sum, bytes) => sum + bytes, 0)) return
    this.due = [...this.changed]
    this.deltaBytes = 0
  }
}
