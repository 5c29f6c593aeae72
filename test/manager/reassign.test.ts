import fc from 'fast-check'
import { expect, test } from 'vitest'
import { reassign } from '../../dist/manager/reassign.js'
import { ALL_SLOTS } from '../../dist/model/slots.js'
import { at, input, spec } from './specs.js'

type Holders = ReturnType<typeof reassign>

const module = (instances: number) =>
  spec('m', [input('in', { start: at(3) }), input('rules', { policy: 'broadcast' })], [], { instances })

const placesOf = (holders: Holders) =>
  holders
    .flatMap(({ progress }) =>
      progress.groups.flatMap(({ slots, ...place }) => slots.map((slot) => ({ slot, ...place }))),
    )
    .sort((a, b) => a.slot - b.slot)

test('a new module has every slot once, at the start of its inputs', () => {
  expect(placesOf(reassign(module(3), []))).toMatchObject(
    ALL_SLOTS.map((slot) => ({ slot, positions: { 'in#1': at(3) }, endMark: 0 })),
  )
})

test('through any rescales, each slot keeps its place and has one owner, and owners have even shares', () => {
  const round = fc.record({ instances: fc.integer({ min: 1, max: 64 }), moves: fc.array(fc.nat(3), { minLength: 1 }) })
  fc.assert(
    fc.property(fc.array(round, { minLength: 1, maxLength: 5 }), (rounds) => {
      let holders = reassign(module(2), [])
      for (const { instances, moves } of rounds) {
        for (const [index, group] of holders.flatMap(({ progress }) => progress.groups).entries()) {
          const move = moves[index % moves.length]!
          group.positions = { 'in#1': at(group.positions['in#1']!.seq + (move >> 1), move & 1) }
          group.endMark += move === 3 ? 1 : 0
        }
        const before = structuredClone(holders)
        const after = reassign(module(instances), holders)
        expect(holders).toEqual(before)
        expect(placesOf(after)).toEqual(placesOf(before))
        const shares = after.map((holder) => placesOf([holder]))
        expect(shares).toHaveLength(instances)
        for (const [rank, share] of shares.entries()) {
          expect(Math.abs(share.length - 256 / instances)).toBeLessThan(1)
          expect(after[rank]!.progress.endMark).toBe(Math.min(...share.map(({ endMark }) => endMark)))
        }
        holders = after
      }
    }),
    { seed: 1, numRuns: 30 },
  )
})

test('slots that stand together become one group', () => {
  expect(reassign(module(1), reassign(module(7), []))[0]!.progress.groups).toHaveLength(1)
})

test('an instance keeps its broadcast state and position, and a new one copies those of the furthest', () => {
  const before = reassign(module(3), []).map(({ progress }, rank) => ({
    progress: { ...progress, positions: { ...progress.positions, 'rules#1': at([1, 5, 2][rank]!) } },
    local: new Uint8Array([rank]),
  }))
  const after = reassign(module(4), before)
  expect(after.map(({ progress, local }) => [local![0], progress.positions['rules#1']!.seq])).toEqual([
    [0, 1],
    [1, 5],
    [2, 2],
    [1, 5],
  ])
})

test('an input that an upgrade adds begins at its start, and one that it drops is forgotten', () => {
  const [holder] = reassign(spec('m', [input('new', { start: at(9) })]), reassign(module(1), []))
  expect([holder!.progress.positions, holder!.progress.groups[0]!.positions]).toEqual(Array(2).fill({ 'new#1': at(9) }))
})

test("a source's instances keep their positions, and have not ended until they say so again", () => {
  const source = spec('s', [], ['out'], { instances: 2 })
  const ended = reassign(source, []).map(({ progress }, rank) => ({
    progress: { ...progress, endMark: 4 },
    local: new Uint8Array([rank]),
  }))
  expect(reassign(source, ended)).toMatchObject(
    ended.map(({ local }) => ({ local, progress: { groups: [], endMark: 0 } })),
  )
})
