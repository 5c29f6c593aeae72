import fc from 'fast-check'
import { expect, test } from 'vitest'
import { afterRecord, afterSilence, combine, idleTickMs, later, type Standing } from '../../dist/model/watermark.js'

const active = (watermark: number | null): Standing => ({ status: 'active', watermark })
const idle = (watermark: number | null): Standing => ({ status: 'idle', watermark })
const ended = (watermark: number | null): Standing => ({ status: 'ended', watermark })
const NOW = Date.UTC(2025, 0, 1)
const DAY = 86_400_000
const NONE = Number.NEGATIVE_INFINITY

test.each<[string, Standing[], Standing]>([
  ['the lowest active one counts', [active(5), active(0), active(9)], active(0)],
  ['an active one with no watermark holds all back', [active(5), active(null)], active(null)],
  ['idle and ended ones hold nothing back', [active(5), idle(1), ended(2), idle(null)], active(5)],
  ['nor do they push an active one on', [active(5), idle(8), ended(9)], active(5)],
  ['with none active the highest counts', [idle(1), ended(7), idle(null)], idle(7)],
  ['it has ended once all have', [ended(1), ended(null)], ended(1)],
  ['no holders have ended', [], ended(null)],
])('%s', (_, holders, together) => {
  expect(combine(holders)).toEqual(together)
})

test('holders stand together in the same place in any order', () => {
  const holder = fc.record({ status: fc.constantFrom('active', 'idle', 'ended'), watermark: fc.option(fc.integer()) })
  fc.assert(
    fc.property(fc.array(holder), (holders) => {
      expect(combine(holders.toReversed())).toEqual(combine(holders))
    }),
    { seed: 1 },
  )
})

test('no watermark is earlier than any', () => {
  expect([later(null, null), later(null, -1), later(0, null), later(1, 2)]).toEqual([null, -1, 0, 2])
})

test('a record moves the watermark to its time less the lateness, and never back', () => {
  expect(afterRecord(NONE, NOW - DAY, 5000, NOW)).toBe(NOW - DAY - 5000)
  expect(afterRecord(NOW - DAY, NOW + 0.5, 5000, NOW)).toBe(NOW - 5000)
  expect(afterRecord(NOW, NOW + 4000, 5000, NOW)).toBe(NOW)
})

test('a time far ahead of both the clock and the stream moves nothing', () => {
  for (const watermark of [NONE, NOW]) expect(afterRecord(watermark, NOW + DAY, 0, NOW)).toBe(watermark)
  expect(afterRecord(NOW - DAY, NOW + 60_000, 0, NOW)).toBe(NOW + 60_000)
  expect(afterRecord(NOW + DAY, NOW + DAY + 1000, 0, NOW)).toBe(NOW + DAY + 1000)
})

test("silence moves a watermark at the clock's pace, never past the present less the lateness, and never back", () => {
  expect(afterSilence(NOW - DAY, 300, 5000, NOW)).toBe(NOW - DAY + 300)
  expect(afterSilence(NOW - 6000, 3000, 5000, NOW)).toBe(NOW - 5000)
  expect(afterSilence(NOW + 1, 3000, 5000, NOW)).toBe(NOW + 1)
  expect(afterSilence(null, 3000, 5000, NOW)).toBeNull()
})

test('a longer silence has fewer ticks, from ten each second to one each minute', () => {
  expect([0, 20_000, DAY].map(idleTickMs)).toEqual([100, 1000, 60_000])
})
