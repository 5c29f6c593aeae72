import fc from 'fast-check'
import { expect, test } from 'vitest'
import type { StoredState } from '../../dist/model/step.js'
import { type KeptKey, replayState, StateWriter } from '../../dist/records/state-format.js'
import { date, exactly, record, SEEDED, value } from './samples.js'

function sealed(sections: [number, KeptKey[]][], writer = new StateWriter()): Uint8Array {
  for (const [slot, keys] of sections) {
    for (const kept of keys) writer.add(kept)
    writer.endSection(slot)
  }
  return writer.seal()
}

function replayed(stored: StoredState): [number, KeptKey, number][] {
  const changes: [number, KeptKey, number][] = []
  replayState('count', stored, (...change) => void changes.push(change))
  return changes
}

const kept = (key: string, state?: object): KeptKey => ({ key, state, eventTimer: undefined, wallTimer: undefined })

test('a delta gives back the keys, states, timers and deletions of just the slots that are asked for', () => {
  const optional = <T>(some: fc.Arbitrary<T>) => fc.option(some, { nil: undefined, freq: 2 })
  const anyKept = fc.record(
    {
      key: value,
      part: optional(fc.nat()),
      state: optional(record),
      eventTimer: optional(date.map(Number)),
      wallTimer: optional(fc.nat()),
    },
    { noNullPrototype: true },
  )
  const sections = fc.uniqueArray(fc.tuple(fc.nat(255), fc.array(anyKept, { maxLength: 4 })), {
    minLength: 1,
    selector: ([slot]) => slot,
  })
  const writer = new StateWriter()
  fc.assert(
    fc.property(sections, (all) => {
      const asked = all.filter(([slot]) => slot % 3 > 0)
      const delta = { stateVersion: 4, slots: asked.map(([slot]) => slot), bytes: sealed(all, writer) }
      expect(exactly(replayed({ snapshots: [], deltas: [delta] }))).toEqual(
        exactly(asked.flatMap(([slot, keys]) => keys.map((each) => [slot, each, 4]))),
      )
    }),
    SEEDED,
  )
})

test('snapshots are replayed chunk by chunk, and then deltas in order', () => {
  const [a, b, changed, deleted] = [kept('a', { n: 1 }), kept('b', { n: 1 }), kept('a', { n: 2 }), kept('b')]
  const snapshots = [{ stateVersion: 1, slot: 9, chunks: [a, b].map((each) => sealed([[9, [each]]])) }]
  const deltas = [changed, deleted].map((each) => ({ stateVersion: 2, slots: [9], bytes: sealed([[9, [each]]]) }))
  expect(replayed({ snapshots, deltas })).toEqual([
    [9, a, 1],
    [9, b, 1],
    [9, changed, 2],
    [9, deleted, 2],
  ])
})

test('damaged state is refused, naming its module', () => {
  const whole = sealed([[1, [kept('a', { n: 1 })]]])
  for (const place of whole.keys()) {
    const bytes = whole.with(place, whole[place]! ^ 16)
    expect(() => replayed({ snapshots: [], deltas: [{ stateVersion: 1, slots: [1], bytes }] })).toThrow(
      /"count".*damaged/,
    )
  }
})
