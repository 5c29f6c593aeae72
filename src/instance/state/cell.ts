import type { Slot } from '../../model/slots.js'
import type { KeyId } from '../../records/key.js'
import type { KeptKey } from '../../records/state-format.js'

/** One key's state and timers, in memory. */
export class Cell implements KeptKey {
  state: object | undefined = undefined
  eventTimer: number | undefined = undefined
  wallTimer: number | undefined = undefined
  /** The last step that touched it. */
  step = -1
  /** The store holds something for it. */
  stored = false
  /** How its state has been cheapest to save before a call, in this step. */
  size: 'flat' | 'small' | 'large' = 'flat'

  constructor(
    readonly key: unknown,
    readonly id: KeyId,
    readonly slot: Slot,
  ) {}
}
