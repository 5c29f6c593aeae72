import { describe, expect, test } from 'vitest'
import { compileFilter } from '../../dist/filter/compile.js'
import { UsageError } from '../../dist/model/errors.js'
import { limits } from '../../dist/model/limits.js'
import type { AnyRecord } from '../../dist/records/record.js'

const BIG = 2n ** 53n
const bytes = (...values: number[]) => new Uint8Array(values)

function kept(condition: unknown, values: unknown[]): unknown[] {
  const { matches } = compileFilter({ a: condition })
  return values.filter((a) => matches({ a }))
}

describe('values beyond JSON', () => {
  test('numbers and bigints compare by their exact value', () => {
    const values = [5, 5n, 2 ** 53, BIG, BIG + 1n, '5']
    expect(kept(5n, values)).toEqual([5, 5n])
    expect(kept(BIG + 1n, values)).toEqual([BIG + 1n])
    expect(kept({ $in: [2 ** 53] }, values)).toEqual([2 ** 53, BIG])
    expect(kept({ $gt: 2 ** 53 }, values)).toEqual([BIG + 1n])
    expect(kept({ $mod: [2, 1] }, values)).toEqual([5, 5n, BIG + 1n])
    expect(kept({ $mod: [BIG + 1n, 0] }, values)).toEqual([BIG + 1n])
    expect(kept({ $type: 'long' }, values)).toEqual([5n, BIG, BIG + 1n])
    expect(kept({ b: 5 }, [{ b: 5n }, { b: 6n }])).toEqual([{ b: 5n }])
  })

  test('NaN equals itself and has no order, and -0 equals 0', () => {
    const values = [Number.NaN, -Infinity, -0, 1]
    expect(kept(Number.NaN, values)).toEqual([Number.NaN])
    expect(kept({ $gte: Number.NaN }, values)).toEqual([Number.NaN])
    expect(kept({ $gt: Number.NaN }, values)).toEqual([])
    expect(kept({ $lt: 1 }, values)).toEqual([-Infinity, -0])
    expect(kept(0, values)).toEqual([-0])
    expect(kept({ $mod: [1, 0] }, values)).toEqual([-0, 1])
  })

  test('bytes are one value, ordered by length and then content', () => {
    const values = [bytes(9), bytes(1, 2), bytes(1, 3), [1, 2]]
    expect(kept(Buffer.from([1, 2]), values)).toEqual([bytes(1, 2)])
    expect(kept({ $lt: bytes(1, 3) }, values)).toEqual([bytes(9), bytes(1, 2)])
    expect(kept({ $size: 2 }, values)).toEqual([[1, 2]])
    expect(compileFilter({ 'a.0': 9 }).matches({ a: bytes(9) })).toBe(false)
  })

  test('$in finds each of many dates', () => {
    const dates = Array.from({ length: 50 }, (_, index) => new Date((index * 37) % 50))
    const even = dates.filter((date) => date.getTime() % 2 === 0)
    expect(kept({ $in: even }, dates)).toEqual(even)
  })

  test('a date may be given in its text form', () => {
    expect(kept({ $gt: { $date: '1970-01-01T00:00:01Z' } }, [new Date(0), new Date(2000)])).toEqual([new Date(2000)])
  })

  test('a field that is undefined is missing', () => {
    expect(kept({ $exists: false }, [undefined, null])).toEqual([undefined])
    expect(kept({ b: 1 }, [{ c: undefined, b: 1 }])).toHaveLength(1)
  })
})

test.each(['__proto__', 'constructor', 'toString'])('%s is an ordinary field name', (name) => {
  expect(compileFilter({ [name]: 1 }).matches({ [name]: 1 })).toBe(true)
  expect(compileFilter({ [name]: 1 }).fields).toEqual([name])
  expect(compileFilter({ [name]: null }).matches({})).toBe(true)
  expect(compileFilter({ [`a.${name}`]: { $exists: true } }).matches({ a: [{}] })).toBe(false)
  expect(compileFilter({ [`${name}.name`]: { $exists: true } }).matches({})).toBe(false)
  expect(kept({ [name]: 1 }, [{}, { [name]: 1 }])).toEqual([{ [name]: 1 }])
})

test('fields names each top-level field once', () => {
  const query = { 'a.b': 1, $or: [{ 'a.c': 2 }, { d: { $not: { $elemMatch: { inner: 1 } } } }] }
  expect(compileFilter(query).fields).toEqual(['a', 'd'])
})

test('changing a query after compiling it does not change the filter', () => {
  const value = { tags: ['x'] }
  const { matches } = compileFilter({ a: value })
  value.tags.push('y')
  expect(matches({ a: { tags: ['x'] } })).toBe(true)
})

test.each<[unknown, string]>([
  [{ $where: 'this.a > 1' }, '$where, which is not supported'],
  [{ $where: () => true }, '$where, which is not supported'],
  [{ a: { $elemMatch: { $where: 'true' } } }, '$where, which is not supported'],
  [{ $expr: {} }, '$expr, which is not supported'],
  [{ a: { $regexp: 'x' } }, 'The filter on "a" has the unknown operator "$regexp". Did you mean "$regex"?'],
  [{ a: { $elemmatch: {} } }, 'Did you mean "$elemMatch"?'],
  [{ $AND: [{}] }, 'Did you mean "$and"?'],
  [{ a: { $startsWithText: 'x' } }, 'The operators are $eq, $ne'],
  [{ a: { $gt: 1, lt: 5 } }, 'Did you mean "$lt"?'],
  [{ $gt: 1 }, 'where a field belongs'],
  [{ $not: { a: 1 } }, '$nor'],
  [{ a: { $type: 'boolean' } }, 'Did you mean "bool"?'],
  [{ a: { $in: 5 } }, 'gives $in 5, but it needs an array'],
  [{ a: { $ne: /x/ } }, 'use $regex or $not'],
  [{ a: { $gt: undefined } }, '"a.$gt" is undefined'],
  [{ a: new Date(Number.NaN) }, 'invalid Date'],
  [{ a: { $gt: { $date: 'yesterday' } } }, 'not a valid $date'],
  [{ a: { $in: new Set([1]) } }, 'an instance of Set'],
  [{ a: () => true }, 'a function'],
  [[], 'must be an object'],
  [null, 'must be an object'],
  ['{"a":1}', 'must be an object'],
])('%o is refused with the way out', (query, message) => {
  expect(() => compileFilter(query as AnyRecord)).toThrow(UsageError)
  expect(() => compileFilter(query as AnyRecord)).toThrow(message)
})

describe('nesting', () => {
  function nested(depth: number): AnyRecord {
    let value: AnyRecord = { a: 1 }
    for (let level = 1; level < depth; level++) value = { a: value }
    return value
  }

  test('is allowed up to the limit', () => {
    const deepest = nested(limits.nestingMax)
    expect(compileFilter(deepest).matches(deepest)).toBe(true)
    expect(compileFilter({ [`${'a.'.repeat(limits.nestingMax - 1)}a`]: 1 }).matches(deepest)).toBe(true)
  })

  test('is refused past it, however far', () => {
    const cycle: AnyRecord = {}
    cycle.$or = [cycle, cycle]
    for (const query of [nested(limits.nestingMax + 1), nested(100_000), cycle, { ['a.'.repeat(100_000)]: 1 }]) {
      expect(() => compileFilter(query)).toThrow(UsageError)
    }
  })
})
