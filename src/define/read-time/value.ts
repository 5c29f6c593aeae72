import { inspect } from 'node:util'
import { UsageError, ValueError } from '../../model/errors.js'
import { formatOfDigits, isSerial, serialFact } from './disguised.js'
import { isDecimal, likelierUnit, msOfDecimal, msOfNumber, type TimeUnit } from './epoch.js'
import { isoReader } from './iso.js'
import { asIso, formatsOf, needsOrder } from './spelled.js'
import { zoneNamed } from './zone.js'

/** How a time is written. A function's result has no `field`. */
export interface TimeForm {
  field?: string
  unit?: TimeUnit
  zone?: string
  format?: string
}

/** The range of `Date`. */
const TIME_MS_MAX = 8.64e15
const UNIT_NAMES = { s: 'seconds', ms: 'milliseconds', us: 'microseconds', ns: 'nanoseconds' }

/** Gives whole epoch milliseconds, or throws a `ValueError` whose message begins with `subject`. */
export async function valueReaderFor(subject: string, form: TimeForm): Promise<(value: unknown) => number> {
  const { field, unit } = form
  if (unit !== undefined && form.format !== undefined) {
    throw new UsageError(`${subject} has both "unit", which is for numbers, and "format", which is for text. Keep one.`)
  }
  const zone = await zoneNamed(subject, form.zone)
  const format =
    form.format === undefined ? undefined : (await import('./format.js')).formatFor(subject, form.format, zone)
  const readIso = isoReader(zone)

  const refuse = (value: unknown, fact: string): never => {
    const shown = inspect(value, {
      depth: 0,
      breakLength: Number.POSITIVE_INFINITY,
      maxStringLength: 80,
      maxArrayLength: 5,
    })
    throw new ValueError(`${subject} ${field === undefined ? 'gave' : 'holds'} ${shown}, which ${fact}`)
  }

  const refuseUnit = (value: unknown, likely: TimeUnit): never => {
    const way =
      field === undefined
        ? 'Return a Date, or give "time" as { field, unit }.'
        : `Give its unit: time: { field: '${field}', unit: '${likely}' }, or 'ms' if that is meant.`
    return refuse(value, `looks like epoch ${UNIT_NAMES[likely]}, not milliseconds. ${way}`)
  }

  const refuseDigits = (value: unknown, likely: string): never => {
    const way =
      field === undefined
        ? 'Return a Date, or give "time" as { field, format }.'
        : `Give its format: time: { field: '${field}', format: '${likely}' }, or unit: 'ms' if that is meant.`
    return refuse(value, `looks like the digits of a date, not milliseconds. ${way}`)
  }

  /** Refuses a number that has no unit and is hardly meant as milliseconds. */
  const checkPlain = (count: number, value: unknown): void => {
    const likely = likelierUnit(count)
    if (likely !== undefined && Number.isFinite(count)) refuseUnit(value, likely)
    if (isSerial(count)) refuse(value, serialFact(field))
    const digits = formatOfDigits(count)
    if (digits !== undefined) refuseDigits(value, digits)
  }

  const ofNumber = (count: number): number => {
    if (unit !== undefined) return msOfNumber(count, unit)
    checkPlain(count, count)
    return Math.floor(count)
  }

  const ofSpelled = (text: string, value: unknown): number => {
    if (!needsOrder(text)) return readIso(asIso(text, undefined) ?? '')
    const way = `Say which: give "time" as { field, format }, with ${formatsOf(text)}.`
    return refuse(value, `is in a form that has the day first in some countries and the month in others. ${way}`)
  }

  const ofText = (text: string, value: unknown): number => {
    if (format !== undefined) return format.read(text)
    const time = readIso(text)
    if (!Number.isNaN(time)) return time
    if (!isDecimal(text)) return ofSpelled(text, value)
    if (unit === undefined) checkPlain(Number(text), value)
    return msOfDecimal(text, unit ?? 'ms')
  }

  const ofOther = (value: unknown): number => {
    if (value instanceof Date) return value.getTime()
    const isText = typeof value === 'string' || typeof value === 'bigint' || typeof value === 'number'
    return isText ? ofText(String(value).trim(), value) : Number.NaN
  }

  const refuseInvalid = (value: unknown, time: number): never => {
    if (Number.isFinite(time)) refuse(value, 'is outside the range of dates. Correct it, or check its "unit".')
    if (format !== undefined) {
      refuse(value, `is not a time in the format "${form.format}", such as '${format.example}'. Correct one of them.`)
    }
    const way = typeof value === 'string' ? ' For other text, give "time" as { field, format }.' : ''
    const count = `epoch ${UNIT_NAMES[unit ?? 'ms']}`
    return refuse(
      value,
      `is not a time. It must be a Date, ISO 8601 text such as '2024-01-31T12:00Z', or ${count}.${way}`,
    )
  }

  // Hot: the congestion job of `npm run bench` reads a number here for each record.
  return (value) => {
    const time = typeof value === 'number' && format === undefined ? ofNumber(value) : ofOther(value)
    return Math.abs(time) <= TIME_MS_MAX ? time : refuseInvalid(value, time)
  }
}
