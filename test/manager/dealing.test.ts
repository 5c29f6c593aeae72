import fc from 'fast-check'
import { expect, test } from 'vitest'
import { balanced, interleaved } from '../../dist/manager/slots.js'
import type { ModuleSpec } from '../../dist/model/catalog.js'
import { deal, type Holder, newcomerTo, started } from '../../dist/model/dealing.js'
import { ALL_SLOTS } from '../../dist/model/slots.js'
import { at, input, spec } from './specs.js'

type Holders = Holder<Uint8Array>[]

const dealt = (spec: ModuleSpec, before: Holders = [], owners = interleaved(spec.instances)): Holders =>
  deal(spec, { count: spec.instances, owners }, before)

const module = (instances: number) =>
  spec('m', [input('in', { start: at(3) }), input('rules', { policy: 'broadcast' })], [], { instances })

const placesOf = (holders: Holders) =>
  holders
    .flatMap(({ progress }) =>
      progress.groups.flatMap(({ slots, ...place }) => slots.map((slot) => ({ slot, ...place }))),
    )
    .sort((a, b) => a.slot - b.slot)

test('a new module has every slot once, at the start of its inputs', () => {
  expect(placesOf(dealt(module(3)))).toMatchObject(
    ALL_SLOTS.map((slot) => ({ slot, positions: { 'in#1': at(3) }, endMark: 0 })),
  )
})

test('through any rescales, each slot keeps its place and goes to its owner', () => {
  const round = fc.record({ instances: fc.integer({ min: 1, max: 64 }), moves: fc.array(fc.nat(3), { minLength: 1 }) })
  fc.assert(
    fc.property(fc.array(round, { minLength: 1, maxLength: 5 }), (rounds) => {
      let holders = dealt(module(2))
      let owners = interleaved(2)
      for (const { instances, moves } of rounds) {
        for (const [index, group] of holders.flatMap(({ progress }) => progress.groups).entries()) {
          const move = moves[index % moves.length]!
          group.positions = { 'in#1': at(group.positions['in#1']!.seq + (move >> 1), move & 1) }
          group.endMark += move === 3 ? 1 : 0
        }
        const before = structuredClone(holders)
        owners = balanced(owners, instances)
        const after = dealt(module(instances), holders, owners)
        expect(holders).toEqual(before)
        expect(placesOf(after)).toEqual(placesOf(before))
        const shares = after.map((holder) => placesOf([holder]))
        expect(shares).toHaveLength(instances)
        for (const [rank, share] of shares.entries()) {
          expect(share.map(({ slot }) => slot)).toEqual(ALL_SLOTS.filter((slot) => owners[slot] === rank))
          expect(after[rank]!.progress.endMark).toBe(Math.min(...share.map(({ endMark }) => endMark)))
        }
        holders = after
      }
    }),
    { seed: 1, numRuns: 30 },
  )
})

test('slots that stand together become one group', () => {
  expect(dealt(module(1), dealt(module(7)))[0]!.progress.groups).toHaveLength(1)
})

test('an instance keeps its broadcast state and position, and a new one copies those of the furthest', () => {
  const before = dealt(module(3)).map(({ progress }, rank) => ({
    progress: { ...progress, positions: { ...progress.positions, 'rules#1': at([1, 5, 2][rank]!) } },
    local: new Uint8Array([rank]),
  }))
  const after = dealt(module(4), before)
  expect(after.map(({ progress, local }) => [local![0], progress.positions['rules#1']!.seq])).toEqual([
    [0, 1],
    [1, 5],
    [2, 2],
    [1, 5],
  ])
})

test('an input that an upgrade adds begins at its start, and one that it drops is forgotten', () => {
  const [holder] = dealt(spec('m', [input('new', { start: at(9) })]), dealt(module(1)))
  expect([holder!.progress.positions, holder!.progress.groups[0]!.positions]).toEqual(Array(2).fill({ 'new#1': at(9) }))
})

test("a source's instances keep their positions, and have not ended until they say so again", () => {
  const source = spec('s', [], ['out'], { instances: 2 })
  const ended = dealt(source).map(({ progress }, rank) => ({
    progress: { ...progress, endMark: 4 },
    local: new Uint8Array([rank]),
  }))
  expect(dealt(source, ended)).toMatchObject(
    ended.map(({ local }) => ({ local, progress: { groups: [], endMark: 0 } })),
  )
})

/** Two instances, of which the second is further on and has given all its slots away. */
function midMove() {
  const [taker, giver] = dealt(module(2)).map(({ progress }, rank) => ({
    ...progress,
    groups: progress.groups.map((group) => ({
      ...group,
      positions: { 'in#1': at(5 + rank) },
      endMark: 7 - rank,
      watermark: 200 - 100 * rank,
    })),
    positions: { 'in#1': at(5 + rank), 'rules#1': at(1 + rank) },
    watermark: 200 - 100 * rank,
    reach: 6 + 2 * rank,
    status: 'idle' as const,
  }))
  return { taker: taker!, handover: giver!, giver: { ...giver!, groups: [] } }
}

test('slots that were on their way are dealt with the rest', () => {
  const { taker, giver, handover } = midMove()
  const placement = { count: 3, owners: interleaved(3) }
  const after = deal<Uint8Array>(module(3), placement, [{ progress: taker }, { progress: giver }], [handover])
  expect(placesOf(after)).toEqual(placesOf([{ progress: taker }, { progress: handover }]))
})

test('an instance starts with the slots that were handed to it, and stands where the lowest of them does', () => {
  const { taker, handover } = midMove()
  const progress = started(module(1), { ...taker, prepared: [1] }, [handover])
  expect(placesOf([{ progress }])).toEqual(placesOf([{ progress: taker }, { progress: handover }]))
  expect(progress).toMatchObject({ positions: taker.positions, watermark: 100, endMark: 6, reach: 6, status: 'active' })
  expect(progress).not.toHaveProperty('prepared')
})

test('an instance with no slots of its own takes its watermark from those that it is handed', () => {
  const { taker, giver } = midMove()
  expect(started(module(1), giver, [taker]).watermark).toBe(200)
})

test('an instance has done its last work only if the slots that it is handed have', () => {
  const { taker, handover } = midMove()
  const done = (finished: boolean) => started(module(1), { ...taker, finished: true }, [{ ...handover, finished }])
  expect([done(false).finished, done(true).finished]).toEqual([false, true])
})

test('a newcomer has no slots, no failures and nothing prepared, and the broadcast state of the furthest', () => {
  const { taker, handover } = midMove()
  const { progress, local } = newcomerTo([
    { progress: taker, local: 'behind' },
    { progress: { ...handover, failures: [3, 0], prepared: [0] }, local: 'ahead' },
  ])
  expect([progress, local]).toStrictEqual([{ ...handover, groups: [], endMark: 0 }, 'ahead'])
})
