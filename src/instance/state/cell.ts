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
  parts: Map<number, Cell> | undefined = undefined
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

  constructor(key: unknown, id: KeyId, slot: Slot, part?: number) {
    this.key = key
    this.id = id
    this.slot = slot
    this.part = part
  }

  hold(state: object): void {
    if (this.size === 'flat' && !isPlainObject(state)) this.size = 'tree'
    this.state = state
  }
}
