import type { CallContext } from '../calls/context.js'
import type { Cell } from '../state/cell.js'
import type { StateTable } from '../state/table.js'

export type Handler = (subject: never, context: CallContext) => unknown

export interface Hooks {
  /** Takes a record; with `batch`, an array of them. */
  process: Handler
  /** The hooks save what a failing call could leave changed, so the key's state is not saved for them. */
  savesItself?: boolean
  firstState?: () => object
  onAnnounce?: Handler
  onTimer?: Handler
  /** Runs whether or not `onTimer` failed, and must not throw. */
  afterTimer?(table: StateTable, cell: Cell, time: number, ended: boolean): void
  onEnd?: Handler
}
