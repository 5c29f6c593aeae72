import { limits } from '../../model/limits.js'
import { ALL_SLOTS, type Slot } from '../../model/slots.js'
import type { Delta, Snapshot, Step, StoredState } from '../../model/step.js'
import { deepCopy } from '../../records/copy.js'
import { detached, idOf, type KeyId } from '../../records/key.js'
import { isPlainObject } from '../../records/record.js'
import { isEmpty, replayState, StateWriter } from '../../records/state-format.js'
import { decodeValue, encodeValue } from '../../records/value.js'
import type { Assignment } from '../protocol.js'
import { Cell } from './cell.js'
import { Sweep } from './sweep.js'

interface Image {
  cell: Cell
  state: object | undefined
  eventTimer: number | undefined
  wallTimer: number | undefined
}

/** An instance's state. It keeps an image of each key that the step touches, so that the step can be taken back. */
export class StateTable {
  /** Holds `broadcastState`, which belongs to no slot. */
  readonly broadcast = new Cell(null, null, -1)
  step = 0
  private readonly slots = ALL_SLOTS.map(() => new Map<KeyId, Cell>())
  private readonly sweep: Sweep
  private readonly stateVersion: number
  private images: Image[] = []

  constructor(assignment: Assignment) {
    const { spec, state, local } = assignment
    this.stateVersion = spec.stateVersion
    this.sweep = new Sweep(state)
    this.load(spec.name, state)
    assignment.state = { snapshots: [], deltas: [] }
    if (local) this.broadcast.state = decodeValue(local) as object
  }

  private load(module: string, stored: StoredState): void {
    replayState(module, stored, (slot, kept) => {
      const id = idOf(kept.key)
      if (isEmpty(kept)) return void this.slots[slot]!.delete(id)
      const cell = new Cell(kept.key, id, slot)
      cell.state = kept.state
      cell.eventTimer = kept.eventTimer
      cell.wallTimer = kept.wallTimer
      cell.stored = true
      this.slots[slot]!.set(id, cell)
    })
  }

  /** A key's cell, which holds only for this step. A new one must be touched. */
  cellOf(key: unknown, id: KeyId, slot: Slot): Cell {
    const cells = this.slots[slot]!
    let cell = cells.get(id)
    if (cell === undefined) {
      const ownId = typeof id === 'string' ? detached(id) : id
      cell = new Cell(key === id ? ownId : decodeValue(encodeValue(key, 'key')), ownId, slot)
      cells.set(ownId, cell)
    }
    return cell
  }

  cellsIn(slot: Slot): Cell[] {
    return [...this.slots[slot]!.values()].filter((cell) => !isEmpty(cell))
  }

  /** Call before a cell first changes in a step. Returns the copy of its state. */
  touch(cell: Cell): object | undefined {
    const { state, eventTimer, wallTimer } = cell
    const image = { cell, state: state && deepCopy(state), eventTimer, wallTimer }
    cell.step = this.step
    cell.size = state === undefined || isPlainObject(state) ? 'flat' : 'small'
    this.images.push(image)
    return image.state
  }

  /** Ends the step, and gives what to store. If a state cannot be stored, throws and changes nothing. */
  take(): Pick<Step, 'delta' | 'snapshots' | 'local'> {
    const writer = new StateWriter()
    const snapshots = this.snapshots(writer)
    const delta = this.delta(writer, new Set(snapshots.map((snapshot) => snapshot.slot)))
    const { broadcast } = this
    const local = broadcast.step === this.step ? encodeValue(broadcast.state, 'broadcastState') : undefined
    this.sweep.note(snapshots, delta ? [delta] : [])
    this.forgetImages()
    return { delta, snapshots, local }
  }

  rewind(): void {
    for (const { cell, ...before } of this.images) Object.assign(cell, before)
    this.forgetImages()
  }

  private forgetImages(): void {
    for (const { cell } of this.images) {
      cell.stored = !isEmpty(cell)
      if (!cell.stored) this.slots[cell.slot]?.delete(cell.id)
    }
    this.images = []
    this.step++
  }

  private delta(writer: StateWriter, covered: Set<Slot>): Delta | undefined {
    const bySlot = new Map<Slot, Cell[]>()
    for (const { cell } of this.images) {
      if (cell === this.broadcast || covered.has(cell.slot) || (!cell.stored && isEmpty(cell))) continue
      const cells = bySlot.get(cell.slot)
      if (cells) cells.push(cell)
      else bySlot.set(cell.slot, [cell])
    }
    if (bySlot.size === 0) return undefined
    for (const [slot, cells] of bySlot) {
      for (const cell of cells) writer.add(cell)
      writer.endSection(slot)
    }
    return { stateVersion: this.stateVersion, slots: [...bySlot.keys()], bytes: writer.seal() }
  }

  private snapshots(writer: StateWriter): Snapshot[] {
    const snapshots: Snapshot[] = []
    // More than the deltas add, or the sweep would fall behind them.
    let bytesLeft = Math.max(limits.snapshotBytesMax, 2 * this.sweep.lastDeltaBytes)
    for (const slot of this.sweep.due) {
      const chunks: Uint8Array[] = []
      const cut = (): void => {
        bytesLeft -= writer.bytes
        writer.endSection(slot)
        chunks.push(writer.seal())
      }
      for (const cell of this.cellsIn(slot)) {
        writer.add(cell)
        if (writer.bytes >= limits.snapshotBytesMax) cut()
      }
      if (writer.bytes > 0) cut()
      snapshots.push({ stateVersion: this.stateVersion, slot, chunks })
      if (bytesLeft <= 0) break
    }
    return snapshots
  }
}
