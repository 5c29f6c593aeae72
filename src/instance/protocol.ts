// What a host and the worker of one instance say to each other.
import type { ModuleSpec } from '../model/catalog.js'
import type { ErrorReport } from '../model/errors.js'
import type { Entry } from '../model/log.js'
import type { Progress, Step, StoredState } from '../model/step.js'

/** Places in the memory that both threads share. */
export const STAGED_BYTES = 0
export const SHARED_WORDS = 1

export interface Assignment {
  spec: ModuleSpec
  rank: number
  epoch: number
  /** Linked bundles by hash: the module's own, and those that hold its outputs' schemas. */
  code: Record<string, string>
  /** For each output that has a schema, the hash of the bundle that holds it. */
  schemas: Record<string, string>
  progress: Progress
  local: Uint8Array | undefined
  state: StoredState
  terminated: boolean
}

export interface FedEntry {
  /** An index into the module's inputs. */
  input: number
  entry: Entry
}

export type ToInstance =
  | { type: 'assign'; assignment: Assignment; shared: Int32Array }
  | { type: 'entries'; entries: FedEntry[] }
  | { type: 'committed' }
  | { type: 'terminate' }
  | { type: 'stop' }

export type StepBody = Omit<Step, 'fence' | 'number'>

export type FromInstance =
  | { type: 'ready' }
  | { type: 'step'; step: StepBody; recordsRead: number }
  /** It has used up entries of this weight, which the host may now replace. */
  | { type: 'used'; bytes: number }
  | { type: 'chunk'; chunk: number; bytes: Uint8Array }
  | { type: 'waiting'; waiting: boolean }
  /** Its last words: it has closed, and may be ended. */
  | { type: 'done'; error: ErrorReport | undefined }

/** Every buffer of a step, each of which lies in an `ArrayBuffer` of its own. */
export function buffersOf(step: StepBody): Uint8Array[] {
  return [
    ...step.appends.map((append) => append.batch),
    ...step.snapshots.flatMap((snapshot) => snapshot.chunks),
    step.delta?.bytes,
    step.local,
  ].filter((bytes) => bytes instanceof Uint8Array)
}
