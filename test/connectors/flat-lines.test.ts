import fc from 'fast-check'
import { expect, test } from 'vitest'
import { flatReaderLike, Scanner } from '../../dist/connectors/read/flat-lines.js'
import { readRecords } from '../../dist/connectors/read-file.js'
import { parse } from '../../dist/index.js'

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
  const read = flatReaderLike({ [name]: 1, b: 1 }, '')
  let taken = 0
  fc.assert(
    fc.property(valueText, valueText, fc.constantFrom('}', '}\r', '} ', '}x', '', ',"c":1}'), (a, b, end) => {
      const line = `{${JSON.stringify(name)}:${a},"b":${b}${end}`
      const bytes = Buffer.from(`${line}\n`)
      const scanner = new Scanner(bytes, bytes.length === line.length + 1 ? `${line}\n` : undefined)
      const record = read(scanner)
      if (record === undefined) return
      taken++
      expect(record).toEqual(attempt(line))
      expect(scanner.at).toBe(bytes.length)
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
