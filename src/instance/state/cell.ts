import type { Slot } from '../../model/slots.js'
import type { KeyId } from '../../records/key.js'
import { isPlainObject } from '../../records/record.js'
import type { KeptKey } from '../../records/state-format.js'

/** One key's state and timers, in memory; or one part of them, such as a window, which is stored by itself. */
export class Cell implements KeptKey {
  // What every call reads comes first, so that it shares a cache line.
  state: object | undefined = undefined
  /** The last step that touched it. */
  step = -1
  /** How its state has been cheapest to save before a call, in this step. */
  size: 'flat' | 'tree' | 'small' | 'large' = 'flat'
  /** The part that was last asked for. Most keys have one at a time, and then need no map. */
  private latest: Cell | undefined = undefined
  /** All of them, once there have been two. */
  private parts: Map<number, Cell> | undefined = undefined
  eventTimer: number | undefined = undefined
  wallTimer: number | undefined = undefined
  /** Where it stands in each clock's queue. */
  eventQueued: number | undefined = undefined
  wallQueued: number | undefined = undefined
  /** The store holds something for it. */
  stored = false

  readonly key: unknown
  readonly id: KeyId
  readonly slot: Slot
  readonly part: number | undefined
  /** The cell that this is a part of. */
  readonly whole: Cell | undefined

  constructor(key: unknown, id: KeyId, slot: Slot, part?: number, whole?: Cell) {
    this.key = key
    this.id = id
    this.slot = slot
    this.part = part
    this.whole = whole
  }

  hold(state: object): void {
    if (this.size === 'flat' && !isPlainObject(state)) this.size = 'tree'
    this.state = state
  }

  get partCount(): number {
    return this.parts?.size ?? (this.latest === undefined ? 0 : 1)
  }

  allParts(): Iterable<Cell> {
    return this.parts?.values() ?? (this.latest === undefined ? [] : [this.latest])
  }

  findPart(part: number): Cell | undefined {
    const { latest } = this
    return latest !== undefined && latest.part === part ? latest : this.parts?.get(part)
  }

  /** Makes it if there is none. A new one must be touched. */
  partAt(part: number): Cell {
    const { latest } = this
    if (latest !== undefined && latest.part === part) return latest
    if (latest !== undefined) this.parts ??= new Map<number, Cell>().set(latest.part!, latest)
    this.latest = this.parts?.get(part)
    if (this.latest === undefined) {
      this.latest = new Cell(this.key, this.id, this.slot, part, this)
      this.parts?.set(part, this.latest)
    }
    return this.latest
  }

  dropPart(cell: Cell): void {
    this.parts?.delete(cell.part!)
    if (this.latest === cell) this.latest = undefined
  }
}
