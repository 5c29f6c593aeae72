import fc from 'fast-check'
import { expect, test } from 'vitest'
import type { Delta, Snapshot } from '../../../dist/model/step.js'
import { commit, start } from './actions.js'
import type { Fresh } from './contract.js'
import { bytes, step, textOf } from './samples.js'

function delta(text: string, slots: number[], stateVersion = 1): Delta {
  return { stateVersion, slots, bytes: bytes(text) }
}

function snapshot(slot: number, ...chunks: string[]): Snapshot {
  return { stateVersion: 2, slot, chunks: chunks.map(bytes) }
}

export function stateContract(fresh: Fresh): void {
  test('deltas come in the order of commits across instances, with only the slots asked for', async () => {
    const { store } = await fresh()
    const first = await start(store, 'a', { instances: 2 })
    await commit(
      store,
      step(first, 1, { delta: delta('x', [0, 7, 255]) }),
      step({ ...first, rank: 1 }, 1, { delta: delta('y', [8], 2) }),
      step(first, 2, { delta: delta('z', [7]) }),
      step(first, 3, { delta: delta('unasked', [0]) }),
    )
    expect(await store.loadState('a', [7, 8, 255])).toEqual({
      snapshots: [],
      deltas: [delta('x', [7, 255]), delta('y', [8], 2), delta('z', [7])],
    })
  })

  test("a snapshot replaces the earlier one and covers the slot's deltas so far", async () => {
    const { store } = await fresh()
    const fence = await start(store, 'a')
    await commit(
      store,
      step(fence, 1, { snapshots: [snapshot(1, 'a', 'b', 'c')] }),
      step(fence, 2, { delta: delta('x', [1, 2]) }),
      step(fence, 3, { snapshots: [snapshot(1, 'd', 'e')], delta: delta('y', [2]) }),
      step(fence, 4, { delta: delta('z', [1]) }),
    )
    expect(await store.loadState('a', [1, 2])).toEqual({
      snapshots: [snapshot(1, 'd', 'e')],
      deltas: [delta('x', [2]), delta('y', [2]), delta('z', [1])],
    })
  })

  test('a snapshot of no chunks empties its slot', async () => {
    const { store } = await fresh()
    const fence = await start(store, 'a')
    await commit(
      store,
      step(fence, 1, { snapshots: [snapshot(1, 'a')] }),
      step(fence, 2, { delta: delta('x', [1]) }),
      step(fence, 3, { snapshots: [snapshot(1)] }),
    )
    expect(await store.loadState('a', [1])).toEqual({ snapshots: [], deltas: [] })
  })

  test('modules do not share state', async () => {
    const { store } = await fresh()
    const [a, b] = [await start(store, 'a'), await start(store, 'b')]
    await commit(store, step(a, 1, { delta: delta('x', [1]) }), step(b, 1, { snapshots: [snapshot(1, 'y')] }))
    expect(await store.loadState('a', [1])).toEqual({ snapshots: [], deltas: [delta('x', [1])] })
    expect(await store.loadState('unknown', [1])).toEqual({ snapshots: [], deltas: [] })
  })

  test('after any mix of deltas and snapshots, a slot loads its last snapshot and each delta since', async () => {
    const { store } = await fresh()
    const slots = [0, 7, 8, 100, 255]
    const fence = await start(store, 'a')
    const expected = new Map(slots.map((slot) => [slot, [] as string[]]))
    const moves = fc.sample(fc.tuple(fc.subarray(slots), fc.subarray(slots, { maxLength: 1 })), {
      seed: 1,
      numRuns: 80,
    })
    for (const [index, [touched, whole]] of moves.entries()) {
      const changed = touched.filter((slot) => !whole.includes(slot))
      await commit(
        store,
        step(fence, index + 1, {
          delta: delta(`d${index}`, changed),
          snapshots: whole.map((slot) => snapshot(slot, `s${index}`)),
        }),
      )
      for (const slot of changed) expected.get(slot)!.push(`d${index}`)
      for (const slot of whole) expected.set(slot, [`s${index}`])

      const { snapshots, deltas } = await store.loadState('a', slots)
      for (const slot of slots) {
        const chunks = snapshots.find((found) => found.slot === slot)?.chunks ?? []
        const since = deltas.filter((found) => found.slots.includes(slot)).map((found) => found.bytes)
        expect([...chunks, ...since].map(textOf)).toEqual(expected.get(slot))
      }
    }
  })
}
