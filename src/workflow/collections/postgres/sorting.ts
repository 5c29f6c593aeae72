// The engine's order of values, in SQL.

import { quoted } from '../../../connectors/postgres/connection.js'
import type { Column } from '../../../connectors/postgres/table.js'
import type { Ordering } from '../../../model/collection.js'
import { PAST_DATES, sqlOf } from './cells.js'

export interface Term {
  column: Column
  descending: boolean
}

const ALWAYS = ['bool', 'int2', 'int4', 'int8', 'oid', 'uuid']

export function isText({ base }: Column): boolean {
  return base === 'text' || base === 'varchar'
}

/** True or false if the type decides. Otherwise the condition for a value that the engine would place elsewhere. */
export function sortability(column: Column, encoding: string): boolean | string {
  const sql = sqlOf(column)
  if (column.delimiter !== null) return false
  if (isText(column)) return encoding === 'UTF8'
  switch (column.base) {
    case 'float4':
    case 'float8':
      return `${sql} = 'NaN'`
    case 'date':
      return `${sql} NOT BETWEEN '0001-01-01' AND '9999-12-31'`
    case 'timestamp':
    case 'timestamptz':
      return `${sql} >= ${PAST_DATES} OR ${sql} = '-infinity' OR ${sql} <> date_trunc('milliseconds', ${sql})`
    default:
      return ALWAYS.includes(column.base)
  }
}

export function termsOf(columns: Map<string, Column>, order: readonly Ordering[]): Term[] {
  return order.map(({ field, descending }) => ({ column: columns.get(field)!, descending }))
}

export function collated(column: Column, sql: string = sqlOf(column)): string {
  return isText(column) ? `${sql} COLLATE "C"` : sql
}

/** It says nothing of nulls where there are none, so that an ordinary index serves. */
export function directionOf({ column, descending }: Term): string {
  if (column.notNull) return descending ? 'DESC' : 'ASC'
  return descending ? 'DESC NULLS LAST' : 'ASC NULLS FIRST'
}

/** For both ORDER BY and CREATE INDEX. */
export function sortedBy(terms: readonly Term[], prefix: 't.' | ''): string {
  return terms.map((term) => `${collated(term.column, prefix + quoted(term.column.name))} ${directionOf(term)}`).join()
}
