import type { ErrorReport } from '../../model/errors.js'
import type { Backend } from '../backend.js'

interface Calls extends Omit<Backend, 'remote' | 'inlineBytesMax' | 'shards' | 'watch' | 'close'> {
  findDamage(): string | undefined
}

export type Operation = keyof Calls
export type ArgumentsOf<Name extends Operation> = Parameters<Calls[Name]>
export type ResultOf<Name extends Operation> = Awaited<ReturnType<Calls[Name]>>
export type Call = <Name extends Operation>(operation: Name, args: ArgumentsOf<Name>) => Promise<ResultOf<Name>>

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

export type Reply = Answer | { kind: 'changed'; revision: number }
