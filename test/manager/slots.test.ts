import fc from 'fast-check'
import { expect, test } from 'vitest'
import { balanced, interleaved, totalsOf } from '../../dist/manager/slots.js'
import { ALL_SLOTS, SLOT_COUNT } from '../../dist/model/slots.js'

const RUNS = { seed: 1, numRuns: 100 }
const EVEN = ALL_SLOTS.map(() => 1)

const counts = fc.integer({ min: 1, max: 64 })
const load = fc.oneof({ weight: 20, arbitrary: fc.integer({ min: 1, max: 20 }) }, fc.constantFrom(0.001, 300, 1e5))
const loadsBySlot = fc.array(load, { minLength: SLOT_COUNT, maxLength: SLOT_COUNT })
const moved = (before: number[], after: number[]) => ALL_SLOTS.filter((slot) => before[slot] !== after[slot])

test('through any rescales the shares are even, and no more slots move than must', () => {
  const property = fc.property(counts, fc.array(counts, { minLength: 1, maxLength: 4 }), (first, rescales) => {
    let owners = interleaved(first)
    for (const count of rescales) {
      const next = balanced(owners, count)
      const [before, after] = [totalsOf(owners, count, EVEN), totalsOf(next, count, EVEN)]
      expect(after.filter((total) => Math.abs(total - SLOT_COUNT / count) >= 1)).toEqual([])
      const least = Math.floor(SLOT_COUNT / count)
      const oneMore = Math.min(SLOT_COUNT % count, before.filter((total) => total > least).length)
      const mayStay = before.reduce((sum, total) => sum + Math.min(total, least), oneMore)
      expect(moved(owners, next)).toHaveLength(SLOT_COUNT - mayStay)
      owners = next
    }
  })
  fc.assert(property, RUNS)
})

test('by load, no instance is above the lightest by much more than its own lightest slot, and a second pass moves none', () => {
  const property = fc.property(counts, counts, loadsBySlot, (first, count, loads) => {
    const owners = balanced(interleaved(first), count, loads)
    const totals = totalsOf(owners, count, loads)
    expect(Math.max(...owners)).toBeLessThan(count)
    expect(ALL_SLOTS.filter((slot) => totals[owners[slot]!]! - Math.min(...totals) > 1.12 * loads[slot]!)).toEqual([])
    expect(balanced(owners, count, loads)).toEqual(owners)
  })
  fc.assert(property, RUNS)
})

test('by load, the heaviest instance never gets heavier', () => {
  const property = fc.property(counts, loadsBySlot, (count, loads) => {
    const heaviest = (owners: number[]) => Math.max(...totalsOf(owners, count, loads))
    expect(heaviest(balanced(interleaved(count), count, loads))).toBeLessThanOrEqual(heaviest(interleaved(count)))
  })
  fc.assert(property, RUNS)
})

test('a heavy slot and a light one move, instead of many light ones', () => {
  const loads = EVEN.with(0, 50).with(2, 50)
  expect(moved(interleaved(2), balanced(interleaved(2), 2, loads))).toEqual([0, 1])
})

test('a slot that outweighs all others stays, and is left alone on its instance', () => {
  const owners = balanced(interleaved(4), 4, EVEN.with(5, 1000))
  expect(ALL_SLOTS.filter((slot) => owners[slot] === 1)).toEqual([5])
})
