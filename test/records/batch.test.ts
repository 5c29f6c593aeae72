import fc from 'fast-check'
import { expect, test } from 'vitest'
import { compileFilter } from '../../dist/filter/compile.js'
import { BatchBuilder } from '../../dist/records/batch/builder.js'
import type { Origin } from '../../dist/records/batch/format.js'
import { Batch } from '../../dist/records/batch/reader.js'
import {
  batchOf,
  builderOf,
  byRow,
  date,
  exactly,
  mixedRecords,
  name,
  number,
  record,
  records,
  recordsIn,
  SEEDED,
  STAMP,
  text,
} from './samples.js'

const comesBack = (all: object[]): void => void expect(exactly(recordsIn(batchOf(all)))).toEqual(exactly(all))

test('any records come back equal and in order, whatever their shapes', () => {
  fc.assert(fc.property(mixedRecords, comesBack), SEEDED)
})

test('whole numbers come back at the edges of every width', () => {
  const spans = [0, 1, 255, 256, 65_535, 65_536, 2 ** 31, 2 ** 32 - 1, 2 ** 32, 2 ** 53]
  for (const least of [
    0,
    -1,
    2 ** 31 - 256,
    2 ** 31 - 255,
    2 ** 31,
    -(2 ** 31),
    -(2 ** 31) - 1,
    2 ** 53 - 300,
    1 - 2 ** 53,
  ]) {
    for (const span of spans) comesBack([{ n: least + span }, { n: least }])
  }
})

test('halves of a surrogate pair in neighbouring records stay apart', () => {
  comesBack([{ s: 'a\ud83d' }, { s: '\ude00b' }, { s: '😀' }])
})

test.each([
  ['few distinct', (row: number) => `word ${row % 7}`],
  ['more distinct than two bytes can number', (row: number) => `${Math.floor(row / 2)}`],
  ['all distinct at first, then repeating', (row: number) => `é${row % 5000}`],
  ['of every length', (row: number) => 'x'.repeat(row < 2200 ? row >> 1 : row % 40)],
])('a long column of strings comes back: %s', (_, stringOf) => {
  const strings = Array.from({ length: 140_000 }, (_, row) => stringOf(row))
  const read = recordsIn(batchOf(strings.map((s) => ({ s }))))
  expect(read).toHaveLength(strings.length)
  expect(read.findIndex(({ s }, row) => s !== strings[row])).toBe(-1)
})

test('records with very many fields, or very long names, come back', () => {
  const wide = Object.fromEntries(Array.from({ length: 2000 }, (_, index) => [`f${index}`, index]))
  comesBack([{ a: 1 }, wide, { ['n'.repeat(5000)]: 1 }, { a: 2 }])
})

test('an undefined field is absent, a Buffer is bytes, and an object needs no prototype', () => {
  const given = [
    { a: 1, b: 2 },
    { a: 1, b: undefined, c: { d: undefined } },
    Object.assign(Object.create(null), { raw: Buffer.from('hi') }),
  ]
  expect(exactly(recordsIn(batchOf(given)))).toEqual(
    exactly([{ a: 1, b: 2 }, { a: 1, c: {} }, { raw: new Uint8Array([104, 105]) }]),
  )
})

test('records that were taken back or refused leave no trace', () => {
  const action = fc.oneof(
    {
      weight: 4,
      arbitrary: fc.record({
        add: fc.oneof(record, fc.record({ a: text, b: fc.array(text) }, { noNullPrototype: true })),
      }),
    },
    fc.record({ refuse: fc.record({ a: text, b: fc.array(text).map((list) => [...list, Symbol()]) }) }),
    fc.record({ back: fc.nat(4) }),
  )
  fc.assert(
    fc.property(fc.array(action, { maxLength: 50, size: 'max' }), (actions) => {
      const kept: object[] = [{ first: true }]
      const builder = builderOf(kept)
      for (const each of actions) {
        if ('add' in each) builder.add(kept[kept.push(each.add) - 1])
        else if ('refuse' in each) expect(() => builder.add(each.refuse)).toThrow('cannot be stored')
        else {
          kept.length = Math.max(1, kept.length - each.back)
          builder.truncate(kept.length)
          // A batch may be sealed, and still be added to.
          builder.seal(STAMP)
        }
      }
      expect(exactly(recordsIn(new Batch(builder.seal(STAMP))))).toEqual(exactly(kept))
    }),
    SEEDED,
  )
})

test('select gives just the named fields, and values gives one', () => {
  fc.assert(
    fc.property(mixedRecords, fc.array(name, { minLength: 1 }), (all, select) => {
      const batch = batchOf(all)
      const picked = all.map((each) =>
        Object.fromEntries(Object.entries(each).filter(([field]) => select.includes(field))),
      )
      expect(exactly(recordsIn(batch, select))).toEqual(exactly(picked))
      const field = select[0]!
      expect(exactly(byRow(batch, batch.values(field)))).toEqual(
        exactly(all.map((each) => (Object.hasOwn(each, field) ? each[field] : undefined))),
      )
    }),
    { ...SEEDED, numRuns: 100 },
  )
})

test("a column's dictionary gives each row its string", () => {
  const words = ['to', 'be', 'or', 'not', 'to', 'be']
  const column = batchOf(words.map((word) => ({ word }))).dictionary('word')!
  expect(column.size).toBe(4)
  expect(Array.from(column.codes!, (code) => column.stringOf(code))).toEqual(words)
})

test('a matcher picks the records that the plain filter does, even where ranges let it skip', () => {
  const operand = fc.oneof(text, number, date, fc.boolean(), fc.constant(null))
  const operator = fc.constantFrom('$eq', '$ne', '$lt', '$lte', '$gt', '$gte')
  const field = fc.constantFrom('a', 'b', 'c', 'd', 'e', 'a.b', 'constructor', 'field139')
  fc.assert(
    fc.property(mixedRecords, field, operator, operand, fc.nat(), fc.nat(5), (all, path, op, given, pick, form) => {
      const own = all[pick % all.length]![path]
      const against =
        pick % 2 && (typeof own === 'string' || typeof own === 'number' || own instanceof Date) ? own : given
      const condition = { [op]: against }
      const query = [
        { [path]: condition },
        { [path]: { $not: condition } },
        { [path]: { $in: [against, 1] } },
        { [path]: { $exists: pick % 2 === 0 } },
        { $or: [{ [path]: condition }, { b: { $gt: 2 } }] },
        { $nor: [{ [path]: condition }] },
      ][form]!
      const filter = compileFilter(query)
      const batch = batchOf(all)
      const rows = [...all.keys()]
      expect([...batch.matching(filter, Int32Array.from(rows))]).toEqual(
        rows.filter((row) => filter.matches(all[row]!)),
      )
    }),
    { ...SEEDED, numRuns: 500 },
  )
})

test('each record keeps its origin, event time and lateness, also after some were taken back', () => {
  const origins: Origin[] = [
    { kind: 'record', stream: 'in' },
    { kind: 'announcement', stream: 'in' },
    { kind: 'source', source: 'a\0.csv' },
    { kind: 'timer', key: ['a', 1n] },
    { kind: 'end', key: null },
    { kind: 'outside' },
  ]
  const run = fc.record({
    origin: fc.constantFrom(...origins),
    number: fc.oneof(fc.nat(5), fc.integer({ min: 0, max: 2 ** 50 })),
    time: fc.oneof(fc.constant(Number.NaN), date.map(Number)),
    late: fc.boolean(),
    rows: fc.nat(3),
    takenBack: fc.boolean(),
  })
  fc.assert(
    fc.property(fc.array(run, { minLength: 1, maxLength: 20 }), (runs) => {
      const builder = new BatchBuilder()
      const expected: object[] = []
      for (const { rows, takenBack, origin, number, time, late } of runs) {
        builder.runs.start(builder.rows, origin, number, time, late)
        for (let row = 0; row < rows; row++) builder.add({})
        if (takenBack) builder.truncate(expected.length)
        else expected.push(...Array(rows).fill({ origin, number, time, late }))
      }
      fc.pre(expected.length > 0)
      const batch = new Batch(builder.seal(STAMP))
      expect(batch.stamp).toEqual(STAMP)
      expect(
        byRow(batch, (row) => ({
          ...batch.runs.originOf(row),
          time: batch.times?.[row] ?? Number.NaN,
          late: batch.runs.late?.[row] === 1,
        })),
      ).toEqual(expected)
    }),
    SEEDED,
  )
})

test('a flipped bit anywhere, or a cut, is detected', () => {
  fc.assert(
    fc.property(records, fc.nat(), fc.nat(7), (all, place, bit) => {
      const bytes = builderOf(all).seal(STAMP)
      expect(() => new Batch(bytes.subarray(0, place % bytes.length))).toThrow('damaged')
      bytes[place % bytes.length]! ^= 1 << bit
      expect(() => new Batch(bytes)).toThrow('damaged')
    }),
    SEEDED,
  )
})

test('a batch is read wherever it lies in a buffer, and no read shares memory with another', () => {
  const given = { n: 0.5, list: [1], raw: new Uint8Array([1]), at: new Date(1) }
  const batch = new Batch(new Uint8Array([0, 0, 0, ...builderOf([given]).seal(STAMP)]).subarray(3))
  const first = batch.records()(0) as typeof given
  first.list.pop()
  first.raw.fill(9)
  first.at.setTime(9)
  expect(batch.records()(0)).toEqual(given)
})
