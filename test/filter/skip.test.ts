import fc from 'fast-check'
import { expect, test } from 'vitest'
import { compileFilter } from '../../dist/filter/compile.js'
import type { AnyRecord, ColumnSummary, ColumnType } from '../../dist/records/record.js'
import { query, VALUES } from './queries.js'

function rangeOf(type: ColumnType, values: unknown[]): ColumnSummary['range'] {
  if (type === 'string') {
    const sorted = (values as string[]).toSorted()
    return /^[ -~]*$/.test(sorted.join('')) ? { min: sorted[0]!, max: sorted.at(-1)! } : undefined
  }
  if ((type !== 'number' && type !== 'date') || values.some(Number.isNaN)) return undefined
  return { min: Math.min(...values.map(Number)), max: Math.max(...values.map(Number)) }
}

const column = fc.constantFrom(...(Object.keys(VALUES) as ColumnType[])).chain((type) =>
  fc
    .tuple(fc.array(fc.constantFrom(...VALUES[type]), { minLength: 1, maxLength: 3 }), fc.boolean())
    .map(([values, hasRange]) => ({
      values,
      summary: { type, range: hasRange ? rangeOf(type, values) : undefined },
    })),
)

test('a batch is never skipped when one of its records matches', () => {
  let skipped = 0
  fc.assert(
    fc.property(query, fc.record({ a: column, b: column }, { requiredKeys: ['a'] }), (filter, { a, b }) => {
      const { matches, mayMatch } = compileFilter(filter)
      const columns = new Map<string, ColumnSummary>([['a', a.summary]])
      if (b !== undefined) columns.set('b', b.summary)
      if (mayMatch(columns)) return
      skipped++
      const records = a.values.flatMap((first) => (b?.values ?? [undefined]).map((second) => ({ a: first, b: second })))
      expect(records.filter(matches)).toEqual([])
    }),
    { seed: 1, numRuns: 20_000 },
  )
  expect(skipped).toBeGreaterThan(5000)
})

const COLUMNS = new Map<string, ColumnSummary>([
  ['count', { type: 'number', range: { min: 10, max: 20 } }],
  ['time', { type: 'date', range: { min: 1000, max: 2000 } }],
  ['lang', { type: 'string', range: { min: 'en', max: 'en' } }],
  ['text', { type: 'string' }],
  ['user', { type: 'nested' }],
])

test.each<AnyRecord>([
  { count: { $gt: 20 } },
  { count: { $in: [9, 21n, '15'] } },
  { count: { $not: { $gte: 10 } } },
  { time: { $lt: new Date(1000) } },
  { time: 1500 },
  { lang: { $ne: 'en' } },
  { text: 5 },
  { 'text.length': 5 },
  { absent: { $exists: true } },
  { user: { $exists: true }, $or: [{ lang: 'pt' }, { count: null }] },
])('columns that rule out %o let the batch be skipped', (filter) => {
  expect(compileFilter(filter).mayMatch(COLUMNS)).toBe(false)
})
