import { didYouMean, UsageError, ValueError } from '../model/errors.js'
import type { ScannedRecords } from '../records/batch/scanned.js'
import { type AnyRecord, isPlainObject } from '../records/record.js'
import { checkRules, either, is, oneOf, type Rule, required } from './check.js'
import { fieldReader, nameInAnyCase } from './read-time/field.js'
import { valueReaderFor } from './read-time/value.js'
import { duration } from './time.js'
import type { Duration, Path } from './types.js'

/** Where a record's event time is: a field, a function, a field in another form, or `'stored'` for its arrival. */
export type TimeOption<R> =
  | 'stored'
  | Path<R>
  | ((record: R) => Date | string | number)
  | { field: Path<R>; unit?: 's' | 'ms' | 'us' | 'ns'; zone?: string; format?: string }

export interface TimeOptions<R> {
  time?: TimeOption<R>
  /** How far a record may lag behind the latest one and still be on time. By default 5 s, or no limit for finite input. */
  lateness?: Duration
  /** After this long with no record, the watermark moves with the clock. By default 10 s. */
  idle?: Duration
}

export const timeRules: Record<keyof TimeOptions<unknown>, Rule> = {
  time: either({ ...is.text, expected: "a field path or 'stored'" }, is.function, {
    ...is.object,
    expected: '{ field, unit, zone, format }',
  }),
  lateness: duration,
  idle: duration,
}

export function checkTime(owner: string, { time, lateness, idle }: TimeOptions<never>): void {
  if (isPlainObject(time)) {
    checkRules(`The "time" of ${owner[0]!.toLowerCase()}${owner.slice(1)}`, time, {
      field: required(is.text),
      unit: oneOf('s', 'ms', 'us', 'ns'),
      zone: is.text,
      format: is.text,
    })
  }
  if (time === undefined && (lateness !== undefined || idle !== undefined)) {
    throw new UsageError(
      `${owner} has "${lateness === undefined ? 'idle' : 'lateness'}" but no "time". Say where its event time is.`,
    )
  }
}

/** Gives a record's event time in epoch milliseconds, or throws a `ValueError`. */
export interface TimeReader {
  (record: AnyRecord, arrivedAt: number): number
  /** For a record that has this field at its top, nothing else matters. */
  field?: { name: string; timeOf(value: unknown): number }
}

/** Throws a `UsageError` for a wrong zone or format. */
export async function timeReaderFor(option: TimeOption<never>): Promise<TimeReader> {
  if (option === 'stored') return (_, arrivedAt) => arrivedAt
  if (typeof option === 'function') {
    const timeOf = await valueReaderFor('The "time" function', {})
    return (record) => timeOf(option(record as never))
  }
  const { field, ...form } = typeof option === 'string' ? { field: option } : option
  const read = fieldReader(field)
  const subject = `The time field "${field}"`
  const timeOf = await valueReaderFor(subject, { field, ...form })
  const inOtherCase = (record: AnyRecord): unknown => {
    const names = Object.keys(record).filter((name) => record[name] !== undefined)
    const name = nameInAnyCase(field, names)
    if (name !== undefined) return record[name]
    const way = didYouMean(field, names) || ' Give every record one, or correct "time".'
    throw new ValueError(`${subject} is missing from the record.${way}`)
  }
  const timeIn = (record: AnyRecord): number => {
    const value = read(record)
    return timeOf(value === undefined ? inOtherCase(record) : value)
  }
  return Object.assign(timeIn, { field: { name: field, timeOf } })
}

/** Makes no object of the row unless it must. */
export function timeOfRow(read: TimeReader, records: ScannedRecords, row: number, arrivedAt: number): number {
  const value = read.field && records.field(row, read.field.name)
  return value === undefined ? read(records.at(row), arrivedAt) : read.field!.timeOf(value)
}
