import { duration, durationMs } from '../../define/time.js'
import { reportOf, ValueError } from '../../model/errors.js'
import { stringify } from '../../records/text.js'
import { errorFor } from '../output/dead-letter.js'
import { HALT } from '../protocol.js'
import type { Call } from './call.js'

const FIRST_RETRY_MS = 100
const RETRY_MS_MAX = 30_000

/** A record that cannot be stored, or has no key, will be no better next time. */
export function isWorthRetrying(error: unknown): boolean {
  return !(error instanceof ValueError)
}

/** The error's `retryAfter`, a duration or a date; otherwise a wait that doubles, spread so that calls do not return at once. */
export function retryWaitMs(call: Call, error: unknown, now: number): number {
  const asked = (error as { retryAfter?: unknown } | null)?.retryAfter
  if (asked instanceof Date && asked.getTime() > now) return asked.getTime() - now
  if (duration.accepts(asked)) return durationMs(asked as number)
  const spread = 1 + (Math.abs(call.number) % 16) / 64
  return Math.min(FIRST_RETRY_MS * 2 ** (call.retries - 1), RETRY_MS_MAX) * spread
}

export function timedOut(timeoutMs: number): Error {
  const error = new Error(`The call timed out after ${timeoutMs} ms. If it needs longer, raise "timeout".`)
  return Object.assign(error, { name: 'TimeoutError', stack: undefined })
}

export function writeDeadLetters(call: Call, error: unknown): void {
  const { outbox } = call.surroundings
  const { batch, delivery, row, hook, cell, facts, retries } = call
  const tries = retries > 0 ? { tries: retries + 1 } : {}
  if (delivery === undefined) {
    const { record, ...rest } = facts ?? {}
    outbox.addDead(record, error, { hook, key: cell?.key, ...rest, ...tries })
  } else {
    for (const place of batch ?? [{ delivery, row }]) {
      outbox.begin(place.delivery.causeOf(place.row))
      const where = { ...place.delivery.placeOf(place.row), ...(hook === 'process' ? {} : { hook }) }
      outbox.addDead(place.delivery.original(place.row), error, { ...where, ...tries })
    }
  }
}

export function haltAt({ delivery, row, hook, cell }: Call, error: unknown): Error {
  const place = delivery
    ? `offset ${delivery.offsetOf(row)} of "${delivery.input.stream}"`
    : `${hook} for the key ${stringify(cell?.key ?? null)}`
  return Object.assign(new Error(`It halted at ${place}. ${errorFor(error).stack ?? reportOf(error).message}`), {
    name: HALT,
  })
}
