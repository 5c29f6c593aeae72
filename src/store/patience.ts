import type { Clock } from '../model/clock.js'
import { Unreachable } from '../model/errors.js'

/** Longer than a database's restart or election mostly takes. */
export const PATIENCE_MS = 30_000
const WAIT_MS_MAX = 1000

export function sleep(clock: Clock, ms: number): Promise<void> {
  return new Promise((resolve) => clock.after(ms, resolve))
}

/** Calls again while the store cannot be reached, until `givesUp` or `PATIENCE_MS` have passed. */
export async function patiently<Result>(
  clock: Clock,
  call: () => Promise<Result>,
  givesUp: (waitedMs: number) => boolean = (waitedMs) => waitedMs >= PATIENCE_MS,
): Promise<Result> {
  const startedAt = clock.elapsed()
  for (let waitMs = 20; ; waitMs = Math.min(2 * waitMs, WAIT_MS_MAX)) {
    try {
      return await call()
    } catch (error) {
      if (!(error instanceof Unreachable) || givesUp(clock.elapsed() - startedAt)) throw error
      await sleep(clock, waitMs)
    }
  }
}
