import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { compareValues } from '../../dist/filter/order.js'
import { limits } from '../../dist/model/limits.js'
import type { LooseRecord } from '../../dist/records/record.js'
import { Keying } from '../../dist/workflow/sort/keys.js'
import { Scratch } from '../../dist/workflow/sort/scratch.js'
import { Sorter } from '../../dist/workflow/sort/sorter.js'
import { smallEnough, Tally } from '../../dist/workflow/sort/tally.js'
import { selecting } from '../../dist/workflow/work/selected.js'
import { range } from '../engine/kit.js'
import { by, keyOf, plainSort } from './kit.js'

const FIELDS = ['a', 'b"]\n`', 'constructor', '__proto__']
// biome-ignore format: one list
const VALUES = [
  null, Number.NaN, 0, -0, 1, 1n, 1.5, -1, 2 ** 53, 2n ** 53n, 2n ** 53n + 1n, Infinity, -Infinity, '', '1', 'null', 'a', '\uffff', '😀',
  true, false, new Date(0), new Date(1), [], [1], [1, null], {}, { x: 1 }, { x: '1' }, new Uint8Array([1]),
]

test('a sorter gives what a plain stable sort does, however often it spills', () => {
  const objects = fc
    .shuffledSubarray(VALUES, { minLength: 1 })
    .chain((values) =>
      fc.array(fc.array(fc.tuple(fc.constantFrom(...FIELDS), fc.constantFrom(...values)), { maxLength: 6 }), {
        maxLength: 60,
        size: 'max',
      }),
    )
    .map((all) => all.map((entries, n): LooseRecord => Object.fromEntries([...entries, ['n', n]])))
  const annotations = [fc.shuffledSubarray(FIELDS), fc.nat(2), fc.subarray(FIELDS)] as const
  fc.assert(
    fc.property(objects, ...annotations, fc.constantFrom(1, 1500, 1e9), (objects, fields, cut, falling, bytesMax) => {
      const key = by(...fields.slice(0, cut))
      const order = fields.slice(cut).map((field) => ({ field, descending: falling.includes(field) }))
      const expected: LooseRecord[][] = []
      for (const object of plainSort(objects, [...key, ...order])) {
        const last = expected.at(-1)
        if (last && compareValues(keyOf(last[0]!, key), keyOf(object, key)) === 0) last.push(object)
        else expected.push([object])
      }

      const sorter = new Sorter(new Keying(key), new Keying(order), new Scratch(), bytesMax)
      for (const object of objects) sorter.add(object)
      const groups = [...sorter.groups()]
      const entriesOf = (group: Iterable<LooseRecord>) => Array.from(group, (object) => new Map(Object.entries(object)))
      for (const _walk of range(2)) expect(groups.map(({ walk }) => entriesOf(walk()))).toEqual(expected.map(entriesOf))
      expect(groups.map(({ count }) => count)).toEqual(expected.map(({ length }) => length))
      for (const [at, group] of groups.entries())
        expect(compareValues(group.key, keyOf(expected[at]![0]!, key)) === 0).toBe(true)
    }),
    { seed: 6, numRuns: 200 },
  )
})

test('a bigint and a number are one key just when they are equal', () => {
  const keying = new Keying(by('k', 'other'))
  const [number, equal, speltAlike] = [2 ** 60, 2n ** 60n, BigInt(String(2 ** 60))].map((k) => keying.idOf({ k }))
  expect([number === equal, number === speltAlike]).toEqual([true, false])
})

describe('a tally', () => {
  function tallied(values: unknown[], field = 'k') {
    const tally = new Tally(by(field), values.length)
    for (const k of values) tally.add(k === undefined ? {} : { k })
    return tally.statistics
  }

  test("counts few values exactly, in the key's order, with a missing one as null", () => {
    const ranges = [
      { from: [null], objects: 2 },
      { from: [2], objects: 1 },
      { from: [10], objects: 2 },
      { from: ['10'], objects: 1 },
    ]
    const values = [10, '10', undefined, 2, null, 10]
    expect(tallied(values)).toEqual({ exact: true, ranges })
    expect(tallied(values, '-k').ranges).toEqual(ranges.toReversed())
    expect([0, 1].map((more) => tallied(range(limits.keyRangesMax + more)).exact)).toEqual([true, false])
  })

  test.each<[string, (n: number) => number]>([
    ['rising', (n) => n],
    ['periodic', (n) => n % 1000],
    ['scattered', (n) => (n * 7919) % 50_021],
  ])('cuts many %s values into ranges of like size', (_title, keyAt) => {
    const values = range(40_960).map(keyAt)
    const bounds = tallied(values).ranges.map(({ from }) => from[0] as number)
    expect(bounds).toEqual([...new Set(bounds)].sort((a, b) => a - b))
    expect(bounds.length).toBeGreaterThanOrEqual(limits.keyRangesMax / 2)
    const sizes = bounds.map((from, at) => values.filter((k) => k >= from && k < (bounds[at + 1] ?? Infinity)).length)
    expect(Math.max(...sizes)).toBeLessThan(values.length / 40)
  })

  test('finds rare values beside a common one, and keeps fewer long keys', () => {
    const skewed = tallied(range(60_000).map((n) => (n < 300 ? n + 1 : 0)))
    expect(skewed.ranges.length).toBeGreaterThanOrEqual(limits.keyRangesMax / 2)
    const { ranges, exact } = smallEnough(tallied(range(200).map((n) => String(n).padEnd(5000, 'x'))))
    expect([exact, ranges.reduce((sum, { objects }) => sum + objects, 0)]).toEqual([false, 200])
    expect(JSON.stringify(ranges).length).toBeLessThan(140_000)
  })
})

describe('an object under select', () => {
  test('throws for a field that was left out, and not for one that it lacks', () => {
    const object = selecting('sum', ['amount', 'absent'])({ amount: 1, shop: 'x' })
    expect([object.amount, object.absent]).toEqual([1, undefined])
    expect(() => object.shop).toThrow(/"sum" uses the field "shop", which its "select" leaves out/)
    expect(() => 'shop' in object).toThrow('"shop"')
    expect(() => object.amuont).toThrow('"amount"')
  })

  test('can be spread, printed, awaited and added to', async () => {
    const object = await selecting('sum', ['amount', 'absent'])({ amount: null, shop: 'x' })
    object.added = 2
    expect({ ...object }).toStrictEqual({ amount: null, added: 2 })
    expect([JSON.stringify(object), `${object}`]).toEqual(['{"amount":null,"added":2}', '[object Object]'])
  })

  test('takes any name as a name', () => {
    const names = ['__proto__', 'constructor', 'a"]; throw 1; //', 'line\u2028\n', 'toString']
    const entries = names.map((name, n) => [name, { n }])
    const select = selecting('odd', names)
    expect(Object.entries(select(Object.fromEntries(entries)))).toEqual(entries)
    expect(names.map((name) => select({})[name])).toEqual(names.map(() => undefined))
  })
})
