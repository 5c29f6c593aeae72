import { execFileSync } from 'node:child_process'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { type TimeOption, timeReaderFor } from '../../dist/define/event-time.js'
import { UsageError, ValueError } from '../../dist/model/errors.js'
import type { LooseRecord } from '../../dist/records/record.js'

type Form = { unit?: 's' | 'ms' | 'us' | 'ns'; zone?: string; format?: string }

const timeOf = async (option: TimeOption<LooseRecord>, record: LooseRecord) =>
  (await timeReaderFor(option as TimeOption<never>))(record, 7)
const read = (at: unknown, form: Form = {}) => timeOf({ field: 'at', ...form }, { at })

const NOON = '2024-01-31T12:00:00.000Z'
const ACCESS_LOG = 'dd/MMM/yyyy:HH:mm:ss ZZZ'

test.each<[unknown, Form, string]>([
  [new Date(NOON), {}, NOON],
  [1706702400000, {}, NOON],
  [1706702400000n, {}, NOON],
  [' 1706702400000 ', {}, NOON],
  [1706702400000.9, {}, NOON],
  ['2024-01-31 12:00', {}, NOON],
  ['2024-01-31t12:00:00z', {}, NOON],
  ['2024-01-31 12:00:00 UTC', {}, NOON],
  ['2024-01-31 14:00:00+02', {}, NOON],
  ['2024-01-31T06:30:00-0530', {}, NOON],
  ['2024-01-31 12:00:00,25', {}, '2024-01-31T12:00:00.250Z'],
  ['2024-01-31T12:00:00.123999999Z', {}, '2024-01-31T12:00:00.123Z'],
  ['2016-12-31T23:59:60Z', {}, '2016-12-31T23:59:59.000Z'],
  ['2024-01-31', {}, '2024-01-31T00:00:00.000Z'],
  [1706702400, { unit: 's' }, NOON],
  [1.001, { unit: 's' }, '1970-01-01T00:00:01.001Z'],
  ['1706702400.123', { unit: 's' }, '2024-01-31T12:00:00.123Z'],
  ['-0.0005', { unit: 's' }, '1969-12-31T23:59:59.999Z'],
  [1e9, { unit: 'ms' }, '1970-01-12T13:46:40.000Z'],
  [1706702400000999, { unit: 'us' }, NOON],
  [1706702400000999999n, { unit: 'ns' }, NOON],
  ['1706702400000999999', { unit: 'ns' }, NOON],
  ['2024-01-31 13:00', { zone: 'Europe/Oslo' }, NOON],
  ['2024-01-31 17:30', { zone: '+05:30' }, NOON],
  ['2024-01-31 09:00', { zone: 'UTC-3' }, NOON],
  [NOON, { zone: 'Asia/Tokyo' }, NOON],
  ['2024-10-27 02:30', { zone: 'Europe/Oslo' }, '2024-10-27T00:30:00.000Z'],
  ['2024-10-27 03:00', { zone: 'Europe/Oslo' }, '2024-10-27T02:00:00.000Z'],
  ['2024-03-31 02:30', { zone: 'Europe/Oslo' }, '2024-03-31T01:30:00.000Z'],
  ['31/Jan/2024:05:00:00 -0700', { format: ACCESS_LOG }, NOON],
  ['31/Jan/2024:12:00:00 +0000', { format: ACCESS_LOG, zone: 'Asia/Tokyo' }, NOON],
  ['[31/Jan/2024:05:00:00 -0700]', { format: '[%d/%b/%Y:%H:%M:%S %z]' }, NOON],
  ['2024-01-31T13:00:00.000+01:00', { format: '%FT%T.%f%z' }, NOON],
  ['2024-01-31T12:00:00Z', { format: '%FT%T%z', zone: 'Asia/Tokyo' }, NOON],
  ['Wed, 31 Jan 2024 12:00:00 GMT', { format: '%a, %d %b %Y %T %Z', zone: 'Asia/Tokyo' }, NOON],
  ['Sat Feb  3 12:00:00 2024', { format: '%a %b %e %T %Y' }, '2024-02-03T12:00:00.000Z'],
  ['January 31, 2024 at 7:00 AM', { format: "MMMM d, yyyy 'at' h:mm a", zone: 'America/New_York' }, NOON],
  ['2024-01-31T12', { format: 'yyyy-MM-ddTHH' }, NOON],
  ['2024/01/31 12:00:00', {}, NOON],
  ['31.01.2024 13:00', { zone: 'Europe/Oslo' }, NOON],
  ['2024-01-31 9:00', { zone: '-03:00' }, NOON],
  ['Jan 31, 2024 12:00 PM', {}, NOON],
  ['31 Jan 2024 14:00 +02', { zone: 'Asia/Tokyo' }, NOON],
  [20240131, { unit: 'ms' }, '1970-01-01T05:37:20.131Z'],
  [20240131120000, { format: '%Y%m%d%H%M%S' }, NOON],
])('%o with %o is %s', async (value, form, expected) => {
  expect(await read(value, form)).toBe(Date.parse(expected))
})

test.each([0, 1000, 45_364, 60_000, 20_000_000, -5, 899_999_999, 1e10])('%d is milliseconds', async (value) => {
  expect(await read(value)).toBe(value)
})

test('ISO text agrees with Date', async () => {
  const reader = await timeReaderFor('at' as never)
  const dates = fc.date({ min: new Date('0000-01-01'), max: new Date('9999-12-31'), noInvalidDate: true })
  for (const date of fc.sample(dates, { seed: 1, numRuns: 2000 })) {
    expect(reader({ at: date.toISOString() }, 0)).toBe(date.getTime())
  }
})

test.each<[unknown, Form, string]>([
  [1706702400, {}, `holds 1706702400, which looks like epoch seconds, not milliseconds. Give its unit`],
  [9e8, {}, "{ field: 'at', unit: 's' }"],
  ['1706702400.5', {}, "unit: 's'"],
  [1e14, {}, "unit: 'us'"],
  [1706702400000000000n, {}, "unit: 'ns'"],
  [1e15, { unit: 's' }, 'outside the range of dates'],
  [undefined, {}, '"at" is missing'],
  [null, {}, 'holds null'],
  ['', {}, "holds ''"],
  [true, {}, 'holds true'],
  [[5], {}, 'is not a time'],
  [Number.NaN, {}, 'holds NaN'],
  [Number.POSITIVE_INFINITY, {}, 'is not a time'],
  [new Date(Number.NaN), {}, 'Invalid Date'],
  ['2023-02-29', { zone: 'Europe/Oslo' }, 'is not a time'],
  ['2024-01-31T25:00', {}, 'is not a time'],
  ['2024-01-31T12:00+25:00', {}, 'is not a time'],
  ['01/02/2024', {}, '{ field, format }'],
  ['31/01/2024 9:05', {}, "'%d/%m/%Y %H:%M' or '%m/%d/%Y %H:%M'"],
  ['01.31.2024', {}, '{ field, format }'],
  [20240131, {}, "format: '%Y%m%d' }"],
  ['202401311200', {}, "format: '%Y%m%d%H%M' }"],
  [20240131120000, {}, "format: '%Y%m%d%H%M%S' }"],
  [45364.4167, {}, 'spreadsheet'],
  ['31/Okt/2024:05:00:00 -0700', { format: ACCESS_LOG }, "such as '23/Nov/2024:17:45:56 +0000'"],
])('%o with %o is an invalid time', async (value, form, message) => {
  const error = await read(value, form).catch((thrown) => thrown)
  expect(error).toBeInstanceOf(ValueError)
  expect(error.message).toContain('The time field "at"')
  expect(error.message).toContain(message)
})

test.each<[Form, string]>([
  [{ zone: 'Europe/Olso' }, 'Did you mean "Europe/Oslo"?'],
  [{ zone: 'local' }, 'unknown zone'],
  [{ zone: 'BST' }, 'unknown zone'],
  [{ format: 'YYYY-MM-DD' }, 'Did you mean "yyyy"?'],
  [{ format: 'yyyy-mm-dd' }, 'no month'],
  [{ format: 'yyyy-MM-dd HH:MM' }, 'twice'],
  [{ format: 'yyyy-MM-dd HH:mm a' }, 'do not go together'],
  [{ format: '%b %d %T' }, 'no year'],
  [{ format: '%s' }, "unit: 's'"],
  [{ format: '%F %Q' }, '"%Q"'],
  [{ format: '%F', unit: 's' }, 'Keep one'],
])('%o is refused before any record', async (form, message) => {
  const error = await timeReaderFor({ field: 'at' as never, ...form }).catch((thrown) => thrown)
  expect(error).toBeInstanceOf(UsageError)
  expect(error.message).toContain(message)
})

test('a field is found in another letter case, and a near miss is named', async () => {
  expect(await timeOf('time', { Time: 5 })).toBe(5)
  expect(await timeOf('time', { Time: 5, time: 6 })).toBe(6)
  await expect(timeOf('time', { Time: 5, TIME: 6 })).rejects.toThrow('is missing')
  await expect(timeOf('tiem', { time: 5 })).rejects.toThrow('Did you mean "time"?')
})

test('a path follows own properties, after a field that has its whole name', async () => {
  expect(await timeOf('a.b.0', { a: { b: [5] } })).toBe(5)
  expect(await timeOf('a.b', { 'a.b': 1, a: { b: 2 } })).toBe(1)
  await expect(timeOf('a.length', { a: 'text' })).rejects.toThrow('is missing')
  await expect(timeOf('constructor', {})).rejects.toThrow('is missing')
})

test("a function's result is read by the same rules, and 'stored' is the arrival", async () => {
  expect(await timeOf((record) => `${record.day} 12:00`, { day: '2024-01-31' })).toBe(Date.parse(NOON))
  await expect(timeOf(() => 1706702400, {})).rejects.toThrow('The "time" function gave 1706702400')
  expect(await timeOf('stored', {})).toBe(7)
})

test("the machine's zone and language change nothing", () => {
  const program = `
    import { timeReaderFor } from '${new URL('../../dist/define/event-time.js', import.meta.url)}'
    const iso = await timeReaderFor('at')
    const named = await timeReaderFor({ field: 'at', format: 'd MMM yyyy HH:mm' })
    console.log(JSON.stringify([iso({ at: '2024-10-31T12:00' }), named({ at: '31 Oct 2024 12:00' })]))`
  const env = { ...process.env, TZ: 'Asia/Kolkata', LC_ALL: 'de_DE.UTF-8' }
  const printed = execFileSync(process.execPath, ['--input-type=module', '-e', program], { env, encoding: 'utf8' })
  expect(JSON.parse(printed)).toEqual([Date.UTC(2024, 9, 31, 12), Date.UTC(2024, 9, 31, 12)])
})
