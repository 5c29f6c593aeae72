// Which fields of a trace hold its times and counts, and how they are written.
import { respell } from '../../connectors/table/numbers.js'
import { isDecimal, likelierUnit, type TimeUnit } from '../../define/read-time/epoch.js'
import { fieldReader, nameInAnyCase } from '../../define/read-time/field.js'
import { asIso, needsOrder } from '../../define/read-time/spelled.js'
import { valueReaderFor } from '../../define/read-time/value.js'
import { parseIsoTime } from '../../define/time.js'
import { didYouMean, UsageError, ValueError } from '../../model/errors.js'
import type { AnyRecord } from '../../records/record.js'
import { quoted, shellWord } from '../wording.js'
import type { Flags } from './flags.js'

const TIME_NAME = /time|date|period|arriv(al|ed)(?!s)|(^|[\W_])(t|ts|at|when|s|ms|seconds?|minute|hour)([\W_]|$)/i
const COUNT_NAME = /(^|[\W_])(counts?|n|requests|records|events|arrivals|hits|messages)([\W_]|$)/i
const UNIT_MS = { s: 1000, ms: 1, us: 1e-3, ns: 1e-6 }
/** 1973 in epoch milliseconds. */
const EPOCH_MS_MIN = 1e11

export function timeFieldOf(first: AnyRecord, flags: Flags): string {
  if (flags.time !== undefined) return known(flags.time, first, flags)
  const names = Object.keys(first).filter((name) => name !== flags.count)
  const dates = names.filter((name) => isDate(first[name]))
  const found = dates.length > 0 || names.length === 1 ? dates : names.filter((name) => TIME_NAME.test(name))
  if (names.length === 1 || found.length === 1) return found[0] ?? names[0]!
  throw new UsageError(
    `It is not clear which field of ${flags.trace} holds the times. Name one of ${quoted(names)} with --time, ` +
      'or give --columns if it has no header.',
  )
}

/** Taken unasked only in a table of two columns: among more, a "count" may be anything that a record has. */
export function countFieldOf(first: AnyRecord, time: string, flags: Flags): string | undefined {
  if (flags.count !== undefined) return flags.count === '1' ? undefined : known(flags.count, first, flags)
  const others = Object.keys(first).filter((name) => name !== time)
  const named = others.find((name) => COUNT_NAME.test(name))
  if (named === undefined || others.length === 1) return named
  throw new UsageError(
    `It is not clear whether "${named}" in ${flags.trace} counts each row's records. Give --count ${shellWord(named)}, or --count 1 if a row is one record.`,
  )
}

/** NaN for none. Text may have marks between its thousands. */
export function countIn(value: unknown, { trace }: Flags): number {
  const text = typeof value === 'string' ? value.trim() : undefined
  if (text === undefined) return numberIn(value)
  if (/^[1-9]\d{0,2}\.\d{3}$/.test(text)) {
    throw new UsageError(
      `The count ${text} in ${trace} may be a fraction, or have a point between its thousands. Save counts without such marks.`,
    )
  }
  return Number(respell(text, '.') ?? respell(text, ',') ?? numberIn(text))
}

function known(field: string, first: AnyRecord, { trace }: Flags): string {
  const names = Object.keys(first)
  const name = nameInAnyCase(field, names) ?? field
  if (fieldReader(name)(first) !== undefined) return name
  throw new UsageError(`${trace} has no field "${field}".${didYouMean(field, names) || ` It has ${quoted(names)}.`}`)
}

function isDate(value: unknown): boolean {
  if (typeof value !== 'string') return value instanceof Date
  const text = value.trim()
  return /^\d{4}-\d\d-\d\d/.test(text) || needsOrder(text) || !Number.isNaN(parseIsoTime(asIso(text, undefined) ?? ''))
}

/** Gives milliseconds, or throws a `ValueError`. Numbers keep their fractions, and may count from any start. */
export async function timeReaderOf(field: string, first: unknown, flags: Flags): Promise<(value: unknown) => number> {
  if (flags.timeFormat !== undefined || Number.isNaN(numberIn(first))) {
    return valueReaderFor(`The field "${field}"`, { field, format: flags.timeFormat })
  }
  const unit = flags.timeUnit ?? unitOf(field, numberIn(first))
  if (unit === undefined) {
    throw new UsageError(`The times in ${flags.trace} are plain numbers. Give their unit, such as --time-unit s.`)
  }
  return (value) => {
    const ms = numberIn(value) * UNIT_MS[unit]
    if (!Number.isFinite(ms)) throw new ValueError(`The field "${field}" holds no number.`)
    return ms
  }
}

function unitOf(field: string, first: number): TimeUnit | undefined {
  if (/(^|[\W_])(ms|millis(econds)?)\W*$/i.test(field) || /[a-z]Ms$/.test(field)) return 'ms'
  if (/(^|[\W_])(s|secs?|seconds?)\W*$/i.test(field)) return 's'
  return likelierUnit(first) ?? (first >= EPOCH_MS_MIN ? 'ms' : undefined)
}

export function numberIn(value: unknown): number {
  if (typeof value === 'string') return isDecimal(value.trim()) ? Number(value) : Number.NaN
  return typeof value === 'number' || typeof value === 'bigint' ? Number(value) : Number.NaN
}
