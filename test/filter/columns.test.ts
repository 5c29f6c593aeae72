import fc from 'fast-check'
import { expect, test } from 'vitest'
import { compileFilter } from '../../dist/filter/compile.js'
import { outlineOf, summariesIn } from '../../dist/records/batch/outline.js'
import type { AnyRecord } from '../../dist/records/record.js'
import { batchOf, builderOf, byRow, exactly, mixedRecords, SEEDED, STAMP } from '../records/samples.js'
import { queryOver, VALUES } from './queries.js'

function caseOver(pool: unknown[]): fc.Arbitrary<[AnyRecord, AnyRecord[]]> {
  const value = fc.constantFrom(...pool)
  const b = fc.oneof({ weight: 8, arbitrary: value }, fc.constantFrom<unknown>(undefined, '\ud83d', [1, 'a']))
  const record = fc.record({ a: value, b }, { noNullPrototype: true })
  const operand = fc.oneof({ weight: 5, arbitrary: value }, fc.constantFrom(...Object.values(VALUES).flat()))
  return fc.tuple(queryOver(operand), fc.array(record, { minLength: 1, maxLength: 20 }))
}

/** The values of a case are mostly of one type, so that its filter divides a column. */
const cases = fc.oneof(
  ...[
    ...Object.values(VALUES),
    [-1, 0, 2, 300, 70_000],
    ['', 'a', 'b', 'ab'],
    ['a', '\ud83d', '\ufffd'],
    Object.values(VALUES).flat(),
  ].map(caseOver),
)

test('a filter finds the same rows in columns as in records', () => {
  let partial = 0
  fc.assert(
    fc.property(cases, fc.nat(), ([given, all], mask) => {
      const filter = compileFilter(given)
      const offered = [...all.keys()].filter((row) => mask % 2 || (mask >> row) & 1)
      const expected = offered.filter((row) => filter.matches(all[row]!))
      if (expected.length > 0 && expected.length < offered.length) partial++
      expect([...batchOf(all).matching(filter, Int32Array.from(offered))]).toEqual(expected)
    }),
    { seed: 1, numRuns: 4000 },
  )
  expect(partial).toBeGreaterThan(500)
})

test('records that are read in place are the same, and each is found by its values', () => {
  fc.assert(
    fc.property(mixedRecords, fc.nat(), (all, pick) => {
      const batch = batchOf(all)
      expect(exactly(byRow(batch, batch.records(undefined, 0)))).toEqual(exactly(all))
      const row = all.length - 1 - (pick % Math.min(all.length, 20))
      for (const name of ['a', 'b', 'c', 'd']) {
        const filter = compileFilter({ [name]: { $eq: all[row]![name] ?? null } })
        expect([...batch.matching(filter, Int32Array.of(row))]).toEqual([row])
      }
    }),
    { ...SEEDED, numRuns: 60 },
  )
})

test('an outline never rules out a batch that holds a match', () => {
  const padding = 'x'.repeat(9000)
  let ruledOut = 0
  fc.assert(
    fc.property(cases, ([given, all]) => {
      const filter = compileFilter(given)
      const padded: AnyRecord[] = all.map((record, row) => (row === 0 ? { ...record, padding } : record))
      const stored = JSON.parse(JSON.stringify(outlineOf(builderOf(padded).seal(STAMP))))
      if (filter.mayMatch(summariesIn(stored))) return
      ruledOut++
      expect(all.filter(filter.matches)).toEqual([])
    }),
    { seed: 1, numRuns: 2000 },
  )
  expect(ruledOut).toBeGreaterThan(300)
})
