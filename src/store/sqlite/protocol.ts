import type { ErrorReport } from '../../model/errors.js'
import type { Store } from '../store.js'

interface Calls extends Omit<Store, 'watch' | 'close' | 'backup'> {
  copyTo(emptyFile: string): void
  findDamage(): string | undefined
  forgetHosts(): void
}

export type Operation = keyof Calls
export type ArgumentsOf<Name extends Operation> = Parameters<Calls[Name]>
export type ResultOf<Name extends Operation> = Awaited<ReturnType<Calls[Name]>>

export interface ThreadData {
  file: string
  busyMsMax: number
  /** In shared memory, because messages do not reach a process that is exiting. Indexed by `EXITING` and `CLOSED`. */
  flags: Int32Array
}

export const EXITING = 0
export const CLOSED = 1

export type Request =
  { kind: 'call'; operation: Operation; args: unknown[] } | { kind: 'watch'; watching: boolean } | { kind: 'close' }

/** The opening is answered first, then each call in order. */
export type Answer = { kind: 'result'; value: unknown } | { kind: 'error'; error: ErrorReport }

export type Reply = Answer | { kind: 'outside-change' }
