import type { Assignment, FromInstance } from '../../instance/protocol.js'
import type { Backend } from '../../store/backend.js'
import type { Store } from '../../store/store.js'
import type { VirtualProcess } from './virtual-process.js'

/** What hosts on a stage have to live with. With none given, nothing takes time and nothing fails. */
export interface Conditions {
  /** How long the next message between two threads takes. */
  delayMs?(): number
  /** How long an instance has worked since it last looked at its clock, which decides where its steps are cut. */
  workedMs?(): number
  /** How long a host's own timer, such as its heartbeat's, really takes. */
  hostWaitMs?(ms: number): number
  /** Stands between a host and the store. */
  wrapStore?(store: Store, process: VirtualProcess): Store
  /** Stands between a host's store and the database. */
  wrapBackend?(backend: Backend, process: VirtualProcess): Backend
  /** Hears what hosts log. */
  onLog?(message: string): void
  /** Sees each message of an instance as it is sent, and may change it. */
  onMessage?(message: FromInstance, from: Assignment, process: VirtualProcess): void
}
