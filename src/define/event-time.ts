import { UsageError, ValueError } from '../model/errors.js'
import { type AnyRecord, isPlainObject } from '../records/record.js'
import { checkRules, either, is, oneOf, type Rule, required } from './check.js'
import { duration, parseIsoTime } from './time.js'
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
export type TimeReader = (record: AnyRecord, arrivedAt: number) => number

export async function timeReaderFor(option: TimeOption<never>): Promise<TimeReader> {
  if (option === 'stored') return (_, arrivedAt) => arrivedAt
  const field = typeof option === 'object' ? option.field : option
  const read =
    typeof field === 'function' ? (field as (record: AnyRecord) => unknown) : (record: AnyRecord) => record[field]
  return (record) => {
    const value = read(record)
    const time =
      typeof value === 'string' ? parseIsoTime(value) : Number(value instanceof Date ? value : (value ?? Number.NaN))
    if (Number.isFinite(time)) return time
    throw new ValueError('The record has no valid event time.')
  }
}
