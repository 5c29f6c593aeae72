import type { AnyRecord, ColumnSummary, FlatColumns } from '../records/record.js'
import { fieldsOf } from './condition.js'
import { matcherOf } from './match.js'
import { narrowerOf } from './narrow.js'
import { readQuery } from './query.js'
import { prospectOf } from './skip.js'

export interface CompiledFilter {
  matches(record: AnyRecord): boolean
  /** The top-level fields that `matches` looks at. */
  fields: string[]
  /** False only if no record with these columns can match. A field that has no column is absent from the records. */
  mayMatch(columns: ReadonlyMap<string, ColumnSummary>): boolean
  /** Drops the rows that flat columns rule out, and overwrites `rows`. Unless that has `settled` it, `matches` must see the rest. */
  narrow(columns: FlatColumns, rows: Int32Array): { rows: Int32Array; settled: boolean }
}

/** Compiles a MongoDB query. Throws a `UsageError` for one that is wrong or not supported. */
export function compileFilter(query: AnyRecord): CompiledFilter {
  const condition = readQuery(query)
  const prospect = prospectOf(condition)
  const whole = { fields: [...new Set(fieldsOf(condition))], narrower: narrowerOf(condition) }
  const clauses = (condition.kind === 'and' ? condition.parts : []).map((part) => ({
    fields: fieldsOf(part),
    narrower: narrowerOf(part),
  }))
  return {
    matches: matcherOf(condition),
    fields: whole.fields,
    mayMatch: (columns) => prospect(columns) !== 'none',
    narrow(columns, offered) {
      const isFlat = ({ fields }: typeof whole): boolean =>
        fields.every((name) => columns.summaries.get(name)?.type !== 'nested')
      if (isFlat(whole)) return { rows: whole.narrower(columns, offered, true), settled: true }
      let rows = prospect(columns.summaries) === 'none' ? offered.subarray(0, 0) : offered
      for (const clause of clauses) if (rows.length > 0 && isFlat(clause)) rows = clause.narrower(columns, rows, true)
      return { rows, settled: false }
    },
  }
}
