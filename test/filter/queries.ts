import fc from 'fast-check'
import type { AnyRecord, ColumnType } from '../../dist/records/record.js'

export const VALUES: Record<ColumnType, unknown[]> = {
  null: [null],
  boolean: [false, true],
  number: [-Infinity, -1, -0, 0, 1, 1.5, 2, 2 ** 53, Infinity, Number.NaN],
  string: ['', 'a', 'ab', 'b', '～', '😀'],
  date: [new Date(-1), new Date(0), new Date(1), new Date(2)],
  nested: [1n, 2n ** 53n + 1n, [], [1, 'a'], { b: 1 }, [{ b: null }], new Uint8Array([1]), 1, null],
}

const one = (names: string[], operand: fc.Arbitrary<unknown>): fc.Arbitrary<AnyRecord> =>
  fc.tuple(fc.constantFrom(...names), operand).map(([name, given]) => ({ [name]: given }))

export const queryOver = (value: fc.Arbitrary<unknown>): fc.Arbitrary<AnyRecord> =>
  fc.letrec<{ query: AnyRecord; operators: AnyRecord }>((tie) => ({
    operators: fc.oneof(
      { arbitrary: one(['$eq', '$ne', '$lt', '$lte', '$gt', '$gte', '$exists'], value), weight: 6 },
      fc.tuple(one(['$gt', '$gte'], value), one(['$lt', '$lte'], value)).map(([low, high]) => ({ ...low, ...high })),
      one(['$in', '$nin', '$all'], fc.array(value, { maxLength: 3 })),
      one(['$type'], fc.constantFrom('int', 'double', 'number', 'string', 'date', 'null', 'bool', 'array')),
      fc.constantFrom<AnyRecord>({ $mod: [2, 0] }, { $regex: '^a' }, { $size: 0 }, { $elemMatch: { b: null } }),
      { arbitrary: one(['$not', '$not', '$elemMatch'], tie('operators')), weight: 3 },
    ),
    query: fc.oneof(
      { arbitrary: one(['a', 'a', 'b', 'b', 'a.b', 'a.0'], tie('operators')), weight: 3 },
      one(['$and', '$or', '$nor'], fc.array(tie('query'), { minLength: 1, maxLength: 3 })),
    ),
  })).query

export const query = queryOver(fc.constantFrom(...Object.values(VALUES).flat()))
