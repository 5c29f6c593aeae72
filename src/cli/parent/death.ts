import { constants } from 'node:os'
import { WRONG_CALL } from '../exit.js'

/** How a host's process ended. */
export interface Death {
  status: number | null
  signal: NodeJS.Signals | null
  /** The kernel has just killed some process for its memory. */
  outOfMemory: boolean
}

/** Those that a process brings on itself. V8 aborts or traps when it runs out of memory. */
const CRASHES: NodeJS.Signals[] = ['SIGABRT', 'SIGTRAP', 'SIGSEGV', 'SIGBUS', 'SIGILL', 'SIGFPE']

const FIRST_WAIT_MS = 250
const WAIT_MS_MAX = 30_000
/** A host that lived this long had got over whatever killed the one before. */
const RECOVERED_MS = 60_000

/** Any other signal is somebody's wish to end the host, and a wrong call will be as wrong next time. */
export function isAccident({ status, signal, outOfMemory }: Death): boolean {
  if (signal === null) return status !== 0 && status !== WRONG_CALL
  return signal === 'SIGKILL' ? outOfMemory : CRASHES.includes(signal)
}

export function nextWaitMs(lastWaitMs: number | undefined, livedMs: number): number {
  return lastWaitMs === undefined || livedMs >= RECOVERED_MS ? FIRST_WAIT_MS : Math.min(2 * lastWaitMs, WAIT_MS_MAX)
}

export function describeDeath({ status, signal, outOfMemory }: Death): string {
  if (signal === 'SIGKILL' && outOfMemory) return 'SIGKILL, most likely from the kernel for want of memory'
  return signal ?? `status ${status}`
}

/** As a shell would report it. */
export function exitStatusOf({ status, signal }: Death): number {
  return status ?? 128 + constants.signals[signal!]
}
