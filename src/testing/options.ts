import { instanceCount, is, type Rule } from '../define/check.js'
import { type TimeOptions, timeRules } from '../define/event-time.js'
import { duration, parseIsoTime } from '../define/time.js'
import type { Args, Duration } from '../define/types.js'
import type { LooseRecord } from '../records/record.js'

/** `time`, `lateness` and `idle` are for each input that no module writes, and that has no `time` of its own. */
export interface TestOptions extends TimeOptions<LooseRecord> {
  /** For every module that can be scaled. */
  instances?: number
  args?: Args
  /** Where the clock starts. By default at the present. */
  now?: Date | string | number
  /** How much real time one call of the test may take before it fails. By default 4 s. */
  patience?: Duration
}

export function instantOf(now: unknown): number {
  if (typeof now === 'string') return parseIsoTime(now)
  return typeof now === 'number' || now instanceof Date ? Math.floor(Number(now)) : Number.NaN
}

export const testRules: Record<keyof TestOptions, Rule> = {
  ...timeRules,
  instances: instanceCount,
  args: is.object,
  now: { expected: 'a Date, an ISO 8601 date or epoch milliseconds', accepts: (now) => instantOf(now) >= 0 },
  patience: duration,
}
