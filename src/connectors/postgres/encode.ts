// Rows go as JSON. The server reads each value with the input function of its column, which cuts nothing short.
import { didYouMean, ValueError } from '../../model/errors.js'
import type { AnyRecord } from '../../records/record.js'
import { stringify } from '../../records/text.js'
import type { Change } from '../database/latest.js'
import type { Column, Table } from './table.js'

export interface Row extends Change {
  /** Of its record. */
  index: number
  json: string
}

export interface Layout {
  table: Table
  columns: Map<string, Column>
  key: readonly string[]
  /** The fields to write, if not all. */
  chosen: readonly string[] | undefined
}

/** Throws a `ValueError` for a record that does not fit the table. */
export function rowOf(record: AnyRecord, index: number, { table, columns, key, chosen }: Layout): Row {
  const fields = chosen ? chosen.filter((field) => Object.hasOwn(record, field)) : Object.keys(record)
  let json = ''
  for (const field of fields) {
    const column = columns.get(field)
    if (column === undefined || column.generated) {
      const fact = column ? 'generates that column itself.' : `has no such column.${didYouMean(field, columns.keys())}`
      throw new ValueError(
        `The record has the field ${JSON.stringify(field)}, but the table ${table.sql} ${fact} ` +
          'Name the fields to write in "columns".',
      )
    }
    json += `${json && ','}${JSON.stringify(field)}:${jsonOf(record[field], column.base)}`
  }
  const parts = key.map((field) => {
    if (Object.hasOwn(record, field) && record[field] !== null) return jsonOf(record[field], columns.get(field)!.base)
    throw new ValueError(`The record has no value for the key "${field}". Give every record one.`)
  })
  return { index, fields, json: `{${json}}`, key: key.length > 0 ? parts.join() : undefined }
}

export function jsonOf(value: unknown, base: string): string {
  if (base === 'json' || base === 'jsonb') return stringify(value)
  if (typeof value === 'string') return JSON.stringify(value)
  if (typeof value === 'number' && !Number.isFinite(value)) return `"${value}"`
  if (typeof value !== 'object' || value === null) return Object.is(value, -0) ? '-0' : String(value)
  if (value instanceof Date) return `"${timestampOf(value)}"`
  if (value instanceof Uint8Array) return `"\\\\x${Buffer.from(value).toString('hex')}"`
  if (Array.isArray(value)) return `[${value.map((item) => jsonOf(item, base))}]`
  if (base !== 'record') return stringify(value)
  return `{${Object.entries(value).map(([field, item]) => `${JSON.stringify(field)}:${jsonOf(item, base)}`)}}`
}

/** PostgreSQL knows no signed years, and no year 0. */
export function timestampOf(date: Date): string {
  const iso = date.toISOString()
  const year = date.getUTCFullYear()
  if (year > 0 && year < 10_000) return iso
  return `${String(year > 0 ? year : 1 - year).padStart(4, '0')}${iso.slice(-20)}${year > 0 ? '' : ' BC'}`
}
