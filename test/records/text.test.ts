import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { ValueError } from '../../dist/model/errors.js'
import { limits } from '../../dist/model/limits.js'
import { parse, stringify } from '../../dist/records/text.js'

const BIG = 2n ** 53n
const ISO = '2024-02-29T12:30:45.678Z'

const name = fc.oneof(
  fc.constantFrom('__proto__', 'constructor', 'toJSON', '0', '', 'base64', 'subType', '$numberLong', '$map'),
  fc.constantFrom('$date', '$$date', '$binary', '$numberDouble', '$$$numberDouble'),
  fc.string({ maxLength: 3 }),
)
const text = fc.oneof(
  fc.string({ unit: fc.constantFrom(...'"\\:,[{1e\n\0😀', '\ud800', '\udc00', '9007199254740993') }),
  fc.constantFrom(ISO, 'NaN', '5', '00', 'AQID'),
)
const large = fc.oneof(fc.bigInt(BIG, BIG + 3n), fc.bigInt(BIG, 10n ** 400n))
const scalar = fc.oneof(
  fc.constantFrom(null, true, false, -0, Number.NaN, Infinity, -Infinity, 2 ** 53, 2 ** 53 - 1, 1e21),
  fc.constant({ base64: 'AQID', subType: '00' }),
  fc.integer(),
  fc.double(),
  large,
  large.map((value) => -value),
  text,
  fc.date({ noInvalidDate: true }),
  fc.uint8Array(),
)
const { record } = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 4 }, scalar, fc.array(tie('value'), { maxLength: 4 }), tie('record')),
  record: fc.array(fc.tuple(name, tie('value')), { maxLength: 3 }).map(Object.fromEntries),
}))

test('any record comes back equal, through one line of UTF-8 JSON', () => {
  fc.assert(
    fc.property(record, (original) => {
      const line = Buffer.from(stringify(original)).toString()
      expect(line).not.toContain('\n')
      expect(isDeepStrictEqual(parse(line), original)).toBe(true)
    }),
    { seed: 1, numRuns: 5000 },
  )
})

test.each<[unknown, string]>([
  [{ a: [1, 'é', null, true] }, '{"a":[1,"é",null,true]}'],
  [new Date(ISO), `{"$date":"${ISO}"}`],
  [[BIG + 1n, -BIG], '[9007199254740993,-9007199254740992]'],
  [2 ** 53, '9.007199254740992e+15'],
  [-0, '-0'],
  [Number.NaN, '{"$numberDouble":"NaN"}'],
  [-Infinity, '{"$numberDouble":"-Infinity"}'],
  [new Uint8Array([0, 1, 2, 3]).subarray(1), '{"$binary":{"base64":"AQID","subType":"00"}}'],
  ['\0\ud800', '"\\u0000\\ud800"'],
  [{ $date: ISO }, `{"$$date":"${ISO}"}`],
  [{ $$date: ISO }, `{"$$$date":"${ISO}"}`],
  [{ $date: 'soon' }, '{"$date":"soon"}'],
  [{ $date: ISO, note: 1 }, `{"$date":"${ISO}","note":1}`],
])('%o is written as %s and read back', (value, line) => {
  expect(stringify(value)).toBe(line)
  expect(parse(line)).toEqual(value)
})

describe('integers', () => {
  test('keep their digits even where they would round alike', () => {
    const line = '[9007199254740992, 9007199254740993, 9007199254740993.0, "9007199254740995", 9007199254740991]'
    expect(parse(line)).toEqual([BIG, BIG + 1n, 2 ** 53, '9007199254740995', 2 ** 53 - 1])
  })

  test('of a repeated field are those of its last value', () => {
    expect(parse('{"id":9007199254740993,"id":9007199254740992}')).toEqual({ id: BIG })
  })

  test('below 2^53 are read as numbers', () => {
    expect(parse(stringify({ id: 5n }))).toEqual({ id: 5 })
  })

  test('of endless length are refused', () => {
    expect(() => parse('9'.repeat(1_000_000))).toThrow('Write it as a string')
  })
})

describe('dates', () => {
  test('are written as toISOString writes them, and read back', () => {
    const near = fc.integer({ min: -2e8, max: 2e8 }).map((millis) => new Date(millis))
    const fourDigits = fc.date({ min: new Date('0000-01-01'), max: new Date('9999-12-31'), noInvalidDate: true })
    fc.assert(
      fc.property(fc.oneof(near, fourDigits, fc.date({ noInvalidDate: true })), (date) => {
        expect(stringify(date)).toBe(`{"$date":"${date.toISOString()}"}`)
        expect(parse(stringify(date))).toEqual(date)
      }),
      { seed: 1, numRuns: 3000 },
    )
  })

  test.each([
    '"2020-01-01"',
    '"2020-01-01T00:00"',
    '"2020-01-01 00:00:00"',
    '"2019-12-31T21:00:00-03:00"',
    '"2020-01-01T05:30:00.000000+0530"',
    '1577836800000',
    '{"$numberLong":"1577836800000"}',
  ])('%s is the start of 2020 in UTC', (content) => {
    expect(parse(`{"$date":${content}}`)).toEqual(new Date(Date.UTC(2020, 0, 1)))
  })
})

test.each([
  '{"$date":"2023-02-29T00:00:00.000Z"}',
  '{"$date":"2023-13-01T00:00:00.000Z"}',
  '{"$date":"2023-01-00"}',
  '{"$date":"2023-01-01T25:00:00.000Z"}',
  '{"$date":"May 1"}',
  '{"$date":1.5}',
  '{"$binary":{"base64":"!","subType":"00"}}',
  '{"$binary":{"base64":"AQID","subType":"04"}}',
  '{"$numberDouble":"many"}',
])('the malformed wrapper %s stays ordinary data', (line) => {
  expect(parse(line)).toEqual(JSON.parse(line))
})

test('__proto__ is a field, and never a prototype', () => {
  const read = parse(`{"__proto__":{"$date":"${ISO}"}}`)
  expect(Object.getPrototypeOf(read)).toBe(Object.prototype)
  expect(Object.entries(read)).toEqual([['__proto__', new Date(ISO)]])
})

test('a Map and a Set in state are shown with their contents', () => {
  const state = { seen: new Set([1, new Date(ISO)]), counts: new Map([['a', BIG]]) }
  expect(stringify(state)).toBe(`{"seen":{"$set":[1,{"$date":"${ISO}"}]},"counts":{"$map":[["a",9007199254740992]]}}`)
})

test('a field that is undefined is left out', () => {
  expect(stringify({ a: undefined, b: 1 })).toBe('{"b":1}')
  expect(parse(stringify({ a: undefined, $date: ISO }))).toEqual({ $date: ISO })
})

test.each<[unknown, string]>([
  [{ a: [1, undefined] }, '"a[1]" is undefined'],
  [{ a: { toJSON: () => 1 } }, '"a.toJSON" is a function'],
  [{ a: new Date(Number.NaN) }, '"a" is an invalid Date'],
  [{ a: new Map([['b', /x/]]) }, '"a.b" is an instance of RegExp'],
  [{ a: new Float64Array(1) }, '"a" is an instance of Float64Array'],
])('%o is refused by the path of its value', (value, message) => {
  expect(() => stringify(value)).toThrow(ValueError)
  expect(() => stringify(value)).toThrow(message)
})

test.each(['', '{"a":', "{'a':1}", '{} {}'])('%j is refused as not JSON', (line) => {
  expect(() => parse(line)).toThrow(ValueError)
})

describe('nesting', () => {
  function nested(depth: number): unknown {
    let value: unknown = new Uint8Array([1])
    for (let level = 0; level < depth; level++) value = [value]
    return value
  }

  test('allows the deepest record, even inside a dead letter', () => {
    const letter = { record: nested(limits.nestingMax) }
    expect(parse(stringify(letter))).toEqual(letter)
  })

  test('that is endless or circular is refused without overflowing the stack', () => {
    const cycle: unknown[] = []
    cycle.push(cycle, cycle)
    expect(() => stringify(cycle)).toThrow('contains itself')
    expect(() => stringify(nested(100_000))).toThrow(ValueError)
    expect(() => parse('['.repeat(100_000) + ']'.repeat(100_000))).toThrow(ValueError)
  })
})

const data = process.env.WATERSHED_DATA

test.skipIf(!data || !existsSync(data))(
  'every valid document of JSONTestSuite is read as JSON.parse reads it (needs WATERSHED_DATA)',
  () => {
    const folder = join(data!, 'formats', 'json-accepted')
    const files = readdirSync(folder).filter((file) => file.endsWith('.json'))
    expect(files.length).toBeGreaterThan(0)
    for (const file of files) {
      const document = readFileSync(join(folder, file), 'utf8')
      expect(parse(document), file).toEqual(JSON.parse(document))
      expect(parse(stringify(parse(document))), file).toEqual(JSON.parse(document))
    }
  },
)
