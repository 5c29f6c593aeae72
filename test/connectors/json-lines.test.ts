import fc from 'fast-check'
import { expect, test } from 'vitest'
import { JsonLines } from '../../dist/connectors/write/json-lines.js'
import { stringify } from '../../dist/records/text.js'

const nearPower = fc
  .tuple(fc.integer({ min: 0, max: 16 }), fc.integer({ min: -2, max: 2 }), fc.constantFrom(1, -1, 9))
  .map(([power, step, factor]) => factor * 10 ** power + step)
const text = fc.oneof(
  fc.string(),
  fc.string({ unit: fc.constantFrom(...'a"\\\n\0\x1f\x7f\x80é😀', '\ud800') }),
  fc
    .tuple(fc.nat(40), fc.constantFrom(...'"\\\0\x1f !#[]\x7f\x80é', '\ud800'), fc.nat(9))
    .map(([before, odd, after]) => 'x'.repeat(before) + odd + 'x'.repeat(after)),
  fc.nat(30_000).map((length) => 'x'.repeat(length)),
)
const value = fc.oneof(
  { arbitrary: fc.oneof(text, nearPower, fc.maxSafeInteger(), fc.integer(), fc.double()), weight: 10 },
  fc.constantFrom(
    true,
    false,
    null,
    undefined,
    0,
    -0,
    2 ** 53,
    2 ** 53 - 1,
    -(2 ** 53),
    1e21,
    Number.NaN,
    '2024-01-01',
  ),
  fc.oneof(fc.bigInt(), fc.date({ noInvalidDate: true }), fc.jsonValue({ maxDepth: 2 }), fc.uint8Array()),
)
const name = fc.oneof(
  fc.constantFrom('a', 'price', '$date', '$numberDouble', '__proto__', '7', '', 'é"\n'),
  fc.string(),
)
const record = fc.array(fc.tuple(name, value), { maxLength: 5 }).map((fields) => Object.fromEntries(fields))

test('lines are what stringify gives', () => {
  const property = fc.property(fc.array(fc.array(record), { maxLength: 3 }), (writes) => {
    const lines = new JsonLines()
    for (const records of writes) {
      for (const each of records) lines.add(each)
      expect(lines.take().toString()).toBe(records.map((each) => `${stringify(each)}\n`).join(''))
    }
  })
  fc.assert(property, { seed: 1, numRuns: 1000 })
})

test('a record with no text form leaves nothing', () => {
  const lines = new JsonLines()
  lines.add({ a: 1 })
  expect(() => lines.add({ a: 2, b: Symbol() })).toThrow('no text form')
  lines.add({ a: 3 })
  expect(lines.take().toString()).toBe('{"a":1}\n{"a":3}\n')
})
