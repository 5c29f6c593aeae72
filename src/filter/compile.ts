import type { AnyRecord, ColumnSummary } from '../records/record.js'
import { fieldsOf } from './condition.js'
import { matcherOf } from './match.js'
import { readQuery } from './query.js'
import { prospectOf } from './skip.js'

export interface CompiledFilter {
  matches(record: AnyRecord): boolean
  /** The top-level fields that `matches` looks at. */
  fields: string[]
  /** False only if no record with these columns can match. A field that has no column is absent from the records. */
  mayMatch(columns: ReadonlyMap<string, ColumnSummary>): boolean
}

/** Compiles a MongoDB query. Throws a `UsageError` for one that is wrong or not supported. */
export function compileFilter(query: AnyRecord): CompiledFilter {
  const condition = readQuery(query)
  const prospect = prospectOf(condition)
  return {
    matches: matcherOf(condition),
    fields: [...new Set(fieldsOf(condition))],
    mayMatch: (columns) => prospect(columns) !== 'none',
  }
}
