import fc from 'fast-check'
import { expect, test } from 'vitest'
import { formLike, NO_MATCH } from '../../dist/connectors/read/flat-lines.js'
import { readRecords } from '../../dist/connectors/read-file.js'
import { parse } from '../../dist/index.js'
import { BatchBuilder } from '../../dist/records/batch/builder.js'
import { Batch } from '../../dist/records/batch/reader.js'
import { Cells, isScanned, ScannedRecords } from '../../dist/records/batch/scanned.js'

const digits = fc.stringMatching(/^[0-9]{1,18}$/)
const valueText = fc.oneof(
  fc.jsonValue({ maxDepth: 1 }).map((value) => JSON.stringify(value)),
  fc.string({ unit: 'grapheme' }).map((text) => `"${text}"`),
  fc.tuple(fc.constantFrom('', '-'), digits, fc.constantFrom('', '.', 'e'), digits).map((parts) => parts.join('')),
  fc.constantFrom('-0', '-', '1.', '.5', '+1', 'tru', 'falsy', 'nulls', '"a\tb"', '"open', '', ' 1', '{"$date":0}'),
)

function attempt(line) {
  try {
    return parse(line)
  } catch {
    return undefined
  }
}

test('the quick reader gives what the full parser gives, or leaves the line to it', () => {
  const name = 'a "quoted" é name'
  const form = formLike({ [name]: 1, b: '' }, '')
  let taken = 0
  fc.assert(
    fc.property(valueText, valueText, fc.constantFrom('}', '}\r', '} ', '}x', '', ',"c":1}'), (a, b, end) => {
      const line = `{${JSON.stringify(name)}:${a},"b":${b}${end}`
      const bytes = Buffer.from(`${line}\n`)
      const records = new ScannedRecords(bytes, bytes.length === line.length + 1, Cells.sized(2))
      const next = form.scan(records, 0)
      if (next === NO_MATCH) return
      taken++
      expect(records.at(0)).toEqual(attempt(line))
      expect(next).toBe(bytes.length)
    }),
    { seed: 1, numRuns: 20_000 },
  )
  expect(taken).toBeGreaterThan(1000)
})

test.each([
  ['tight', (n) => `{"n":${n},"text":"line ${n}"}`],
  ['spaced', (n) => `{"n": ${n / 8}, "text": "línea ${n}"}\r`],
])('odd lines among many %s ones keep their values and their line numbers', async (_, usual) => {
  const odd = ['', '{"n":1,"text":"a\\nb"}', '{"other":[1]}', '{"n":1,"text":', '{"n":12345678901234567890,"text":""}']
  const lines = Array.from({ length: 30_000 }, (_, n) => (n % 997 === 0 ? odd[n % odd.length] : usual(n)))
  const bytes = Buffer.from(lines.join('\n'))
  async function* chunks() {
    for (let at = 0; at < bytes.length; at += 10_007) yield bytes.subarray(at, at + 10_007)
  }
  const found = []
  const dead = []
  for await (const batch of readRecords({ stream: chunks(), name: 'input' }, {})) {
    for (const [index, record] of batch.records.entries()) found.push([batch.lines[index], record])
    dead.push(...batch.dead.map(({ line }) => line))
  }
  const expected = lines.map((line, index) => [index + 1, attempt(line)])
  expect(found).toEqual(expected.filter(([, record]) => record))
  expect(dead).toEqual(expected.filter(([line, record]) => !record && lines[line - 1] !== '').map(([line]) => line))
})

test('lines that go straight into columns read back as JSON.parse gives them', async () => {
  const text = fc.oneof(
    fc.constantFrom(
      '',
      'a',
      'abcd',
      'twelve chars',
      'thirteen char',
      '\u007f\u007f\u007f\u007f',
      'é',
      'a long one, and repeated',
    ),
    fc.string({ maxLength: 20 }),
    fc.string({ unit: 'grapheme', maxLength: 6 }),
  )
  const value = fc.oneof(
    { weight: 4, arbitrary: text },
    fc.integer(),
    fc.double({ noNaN: true, min: -1e15, max: 1e15 }),
    fc.constantFrom(true, false, null, 1.25),
  )
  const record = fc.oneof(
    fc.record({ a: text, n: fc.integer() }),
    fc.record({ a: value, b: value }),
    fc.tuple(value, text).map(([one, other]) =>
      Object.fromEntries([
        ['7', one],
        ['__proto__', other],
      ]),
    ),
  )
  let straight = 0
  await fc.assert(
    fc.asyncProperty(fc.array(record, { minLength: 200, maxLength: 400 }), async (records) => {
      const lines = records.map((each) => JSON.stringify(each))
      async function* twice() {
        for (const _ of [1, 2]) yield Buffer.from(`${lines.join('\n')}\n`)
      }
      const builder = new BatchBuilder()
      builder.runs.start(0, { kind: 'outside' }, 0, Number.NaN, false)
      for await (const { list } of readRecords({ stream: twice(), name: 'input' })) {
        if (!isScanned(list)) for (const each of list) builder.add(each)
        else {
          for (let row = 0; row < list.length; row = list.endOfLike(row))
            builder.addScanned(list, row, list.endOfLike(row))
          straight += list.cells.forms.slice(0, list.length).filter(Boolean).length
        }
      }
      const batch = new Batch(builder.seal({ producer: null, rank: null, enteredAt: 0 }))
      const read = batch.records()
      expect(Array.from({ length: batch.rows }, (_, row) => JSON.stringify(read(row)))).toEqual([...lines, ...lines])
    }),
    { seed: 1, numRuns: 60 },
  )
  expect(straight).toBeGreaterThan(10_000)
})

test('the end of like rows is found without looking past it', () => {
  const rows = 100
  const records = new ScannedRecords(
    Buffer.from('{"a":1}\n{"a":2}\n{"a":null}\n'.repeat(rows)),
    true,
    Cells.sized(3 * rows),
  )
  const form = formLike({ a: 1 }, '{"a":1}')
  for (let at = 0; at < records.bytes.length; ) at = form.scan(records, at)
  const looked = []
  records.cells.forms = new Proxy(records.cells.forms, {
    get(forms, row) {
      looked.push(Number(row))
      return forms[row]
    },
  })
  expect([0, 1, 2].map((row) => records.endOfLike(row))).toEqual([2, 2, 3])
  expect(Math.max(...looked)).toBe(3)
})
