import fc from 'fast-check'
import { BatchBuilder } from '../../dist/records/batch/builder.js'
import { Batch } from '../../dist/records/batch/reader.js'
import type { AnyRecord } from '../../dist/records/record.js'

export const SEEDED = { seed: 20_110_926, numRuns: 200 }
export const STAMP = { producer: 'maker', rank: 2, enteredAt: 1_700_000_000_000 }

const unit = fc.constantFrom(
  'a',
  'b',
  'Z',
  ' ',
  '"',
  '\\',
  '\0',
  'é',
  'ÿ',
  '語',
  '😀',
  '\ud83d',
  '\ude00',
  '\ufeff',
  '\u2028',
)
export const text = fc.oneof(
  fc.string({ maxLength: 40, size: 'max' }),
  fc.string({ unit, maxLength: 40, size: 'max' }),
  unit,
)
export const name = fc.oneof(
  { weight: 6, arbitrary: fc.constantFrom('a', 'b', 'c') },
  fc.constantFrom('__proto__', 'constructor', 'toString', '', '0', '10', 'a.b', '*/', '"'),
  text,
)
export const number = fc.oneof(
  fc.integer({ min: -3, max: 3 }),
  fc.double(),
  fc.maxSafeInteger(),
  fc.constantFrom(
    -0,
    Number.NaN,
    Number.POSITIVE_INFINITY,
    255,
    256,
    65_535,
    65_536,
    2 ** 31,
    -(2 ** 31),
    2 ** 32,
    2 ** 53,
  ),
)
export const date = fc.date({ noInvalidDate: true })
export const leaf = fc.oneof(text, number, date, fc.boolean(), fc.constant(null), fc.bigInt(), fc.uint8Array())

export const objectOf = (value: fc.Arbitrary<unknown>): fc.Arbitrary<AnyRecord> =>
  fc.array(fc.tuple(name, value), { maxLength: 4 }).map(Object.fromEntries)

export const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    { weight: 4, arbitrary: leaf },
    fc.array(tie('value'), { maxLength: 3 }),
    objectOf(tie('value')),
  ),
}))
export const record = objectOf(value)

/** Of any shapes, or of one, which fills whole columns. */
export const records: fc.Arbitrary<AnyRecord[]> = fc.oneof(
  fc.array(record, { minLength: 1, maxLength: 40, size: 'max' }),
  fc.array(fc.record({ a: text, b: number, c: date, d: fc.boolean(), e: fc.array(leaf) }, { noNullPrototype: true }), {
    minLength: 1,
    maxLength: 60,
    size: 'max',
  }),
)

/** Enough shapes that a batch takes no more, and stores further records whole. */
export const MANY_SHAPES: AnyRecord[] = Array.from({ length: 140 }, (_, index) => ({ [`field${index}`]: index }))
export const mixedRecords = fc.oneof(
  records,
  records.map((each) => [...MANY_SHAPES, ...each]),
)

/** A form in which equality also sees the order of fields, prototypes and `__proto__`. */
export function exactly(given: unknown): unknown {
  if (typeof given !== 'object' || given === null) return given
  if (given instanceof Date) return ['Date', given.getTime()]
  const parts =
    Symbol.iterator in given && !Object.hasOwn(given, Symbol.iterator)
      ? [...(given as Iterable<unknown>)]
      : Object.entries(given)
  return [Object.getPrototypeOf(given)?.constructor.name, ...parts.map(exactly)]
}

export function builderOf(all: unknown[]): BatchBuilder {
  const builder = new BatchBuilder()
  builder.runs.start(0, { kind: 'outside' }, 0, Number.NaN, false)
  for (const each of all) builder.add(each)
  return builder
}

export const batchOf = (all: unknown[]): Batch => new Batch(builderOf(all).seal(STAMP))

export const byRow = <T>({ rows }: Batch, read: (row: number) => T): T[] =>
  Array.from({ length: rows }, (_, row) => read(row))

export const recordsIn = (batch: Batch, select?: string[]): AnyRecord[] => byRow(batch, batch.records(select))
