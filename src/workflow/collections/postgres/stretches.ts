// A row comparison knows neither nulls nor mixed directions, and an index cannot follow an OR.
import { literal } from '../../../connectors/postgres/connection.js'
import { timestampOf } from '../../../connectors/postgres/encode.js'
import { compareValues } from '../../../filter/order.js'
import { collated, type Term } from './sorting.js'

/** Bounds have values for the first terms. A missing one is open. */
export interface Span {
  from: readonly unknown[] | undefined
  withFrom: boolean
  to: readonly unknown[] | undefined
}

/** The conditions that make up a span, in its order. Each is one stretch of an index. */
export function stretchesOf(terms: readonly Term[], span: Span): string[] {
  const { withFrom, to } = span
  if (to?.length === 0 || (span.from?.length === 0 && !withFrom)) return []
  const from = span.from?.length ? span.from : undefined
  if (!from && !to) return ['true']
  const term = terms[0]!
  const within = (value: unknown, low: Span['from'], high: Span['to']): string[] =>
    stretchesOf(terms.slice(1), { from: low?.slice(1), withFrom, to: high?.slice(1) }).map(
      (rest) => `${compared(term, '=', value)} AND ${rest}`,
    )
  if (from && to && compareValues(from[0], to[0]) === 0) return within(from[0], from, to)
  return [
    ...(from && from.length > 1 ? within(from[0], from, undefined) : []),
    ...byFirstTerm(term, { from, withFrom: withFrom && from?.length === 1, to }),
    ...(to ? within(to[0], undefined, to) : []),
  ]
}

function byFirstTerm(term: Term, { from, withFrom, to }: Span): string[] {
  const { column, descending } = term
  const fromNull = from !== undefined && isNull(from[0])
  const toNull = to !== undefined && isNull(to[0])
  const bounds = [`${collated(column)} IS NOT NULL`]
  if (from && !fromNull) bounds.push(compared(term, (descending ? '<' : '>') + (withFrom ? '=' : ''), from[0]))
  if (to && !toNull) bounds.push(compared(term, descending ? '>' : '<', to[0]))
  const values = bounds.join(' AND ')
  const nulls = column.notNull ? [] : [compared(term, '=', null)]
  if (descending) return [...(fromNull ? [] : [values]), ...(to || (fromNull && !withFrom) ? [] : nulls)]
  return toNull ? [] : [...(!from || (fromNull && withFrom) ? nulls : []), values]
}

function compared({ column }: Term, operator: string, value: unknown): string {
  if (isNull(value)) return `${collated(column)} IS NULL`
  return `${collated(column)} ${operator} ${literal(value instanceof Date ? timestampOf(value) : String(value))}`
}

function isNull(value: unknown): boolean {
  return value === null || value === undefined
}
