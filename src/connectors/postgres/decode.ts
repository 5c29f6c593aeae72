import pg from 'pg'
import { parse } from '../../records/text.js'
import { integerOf } from '../database/reading.js'
import type { Column } from './table.js'

export type Decoder = (text: string) => unknown

/** What the decoders expect. */
export const TEXT_FORMS = `SET LOCAL DateStyle = ISO; SET LOCAL TimeZone = UTC; SET LOCAL IntervalStyle = iso_8601;
  SET LOCAL bytea_output = hex; SET LOCAL extra_float_digits = 3`

const TIMESTAMP = /^(\d+)(-\d\d-\d\d) (\d\d:\d\d:\d\d)(?:\.(\d+))?(?:\+00)?( BC)?$/

const DECODERS = new Map<string, Decoder>([
  ['bool', (text) => text === 't'],
  ['int2', Number],
  ['int4', Number],
  ['oid', Number],
  ['float4', Number],
  ['float8', Number],
  ['int8', integerOf],
  ['json', parse],
  ['jsonb', parse],
  ['bytea', (text) => Buffer.from(text.slice(2), 'hex')],
  ['timestamp', dateOf],
  ['timestamptz', dateOf],
])

const TEXT_ARRAY: number = 1009
const itemsOf: (text: string) => unknown[] = pg.types.getTypeParser(TEXT_ARRAY)

/** Any other type stays text, which loses nothing. */
export function decoderOf({ base, delimiter }: Column): Decoder {
  const decode = DECODERS.get(base) ?? String
  if (delimiter === null) return decode
  if (delimiter !== ',') return String
  const each = (item: unknown): unknown =>
    Array.isArray(item) ? item.map(each) : item === null ? null : decode(item as string)
  return (text) => each(itemsOf(text))
}

/** What no `Date` can hold, such as `infinity`, stays text. */
function dateOf(text: string): Date | string {
  const [, digits, day, time, fraction = '', bc] = TIMESTAMP.exec(text) ?? []
  if (digits === undefined) return text
  const year = bc ? 1 - Number(digits) : Number(digits)
  const signed = `${year < 0 ? '-' : '+'}${String(Math.abs(year)).padStart(6, '0')}`
  const date = new Date(`${signed}${day}T${time}.${fraction.padEnd(3, '0').slice(0, 3)}Z`)
  return Number.isNaN(date.getTime()) ? text : date
}
