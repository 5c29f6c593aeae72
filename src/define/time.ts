import { UsageError } from '../model/errors.js'
import type { Rule } from './check.js'
import type { Duration, From } from './types.js'

const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 }
/** Three years as an age, and 1973 as an instant. */
const AGE_MS_MAX = 1e11
const DURATION = /^(\d+(?:\.\d+)?) ?(ms|s|m|h|d)$/
const ISO_DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/i

function durationOrNaN(value: unknown): number {
  if (typeof value === 'number') return value >= 0 && Number.isFinite(value) ? value : Number.NaN
  const match = typeof value === 'string' ? DURATION.exec(value.trim()) : null
  return match ? Number(match[1]) * UNIT_MS[match[2] as keyof typeof UNIT_MS] : Number.NaN
}

export const duration: Rule = {
  expected: "a duration such as '250ms', '10s', '5m', '2h' or '7d', or a number of milliseconds",
  accepts: (value) => !Number.isNaN(durationOrNaN(value)),
}

export function durationMs(value: Duration): number {
  if (!duration.accepts(value)) throw new UsageError(`"${value}" is not ${duration.expected}.`)
  return durationOrNaN(value)
}

/** Epoch milliseconds of ISO 8601 text, or NaN. A time without a zone is UTC on every machine. */
export function parseIsoTime(text: string): number {
  const [, day, time = '00:00', zone = 'Z'] = ISO_DATE.exec(text.trim()) ?? []
  // Date.parse would roll 30 February over into March.
  if (day === undefined || new Date(day).getUTCDate() !== Number(day.slice(8))) return Number.NaN
  return Date.parse(`${day}T${time}${zone.toUpperCase()}`)
}

function instantOrNaN(from: unknown, now: number): number {
  if (from instanceof Date) return from.getTime()
  // A bare number is an age, unless it can only be an instant. 0 could be meant as either.
  if (typeof from === 'number' && (from === 0 || from >= AGE_MS_MAX)) return from || Number.NaN
  if (duration.accepts(from)) return now - durationOrNaN(from)
  return typeof from === 'string' ? parseIsoTime(from) : Number.NaN
}

export const from: Rule = {
  expected: "'beginning', 'now', a date such as '2025-03-01T12:00Z', or an age such as '2h'",
  accepts: (value) => value === 'beginning' || value === 'now' || !Number.isNaN(instantOrNaN(value, 0)),
}

/** A `from` with its date or age turned into epoch milliseconds. */
export function resolveFrom(value: From, now: number): 'beginning' | 'now' | number {
  if (!from.accepts(value)) throw new UsageError(`"${value}" is not a place to start from. Give ${from.expected}.`)
  return value === 'beginning' || value === 'now' ? value : instantOrNaN(value, now)
}
