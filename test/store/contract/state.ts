import fc from 'fast-check'
import { expect, test } from 'vitest'
import { claim, commit, start, startTwo, stateOf, tidy } from './actions.js'
import type { Fresh } from './contract.js'
import { delta, snapshot, step, textOf } from './samples.js'

export function stateContract(fresh: Fresh): void {
  test('small snapshots that were stored together are replaced one by one', async () => {
    const { store } = await fresh()
    const [fence] = await startTwo(store, 'a')
    await commit(store, step(fence, 1, { snapshots: [snapshot(0, 'zero'), snapshot(2, 'two'), snapshot(4, 'x', 'y')] }))
    await commit(store, step(fence, 2, { snapshots: [snapshot(0, 'nought')] }))
    await tidy(store)
    expect((await stateOf(store, 'a')).snapshots).toEqual([
      snapshot(0, 'nought'),
      snapshot(2, 'two'),
      snapshot(4, 'x', 'y'),
    ])
  })

  test('deltas come in the order of commits, with only the slots asked for', async () => {
    const { store } = await fresh()
    const [first, second] = await startTwo(store, 'a')
    await commit(
      store,
      step(first, 1, { delta: delta('x', [0, 8, 254]) }),
      step(first, 2, { delta: delta('y', [8]) }),
      step(second, 1, { delta: delta('z', [7], 2) }),
      step(first, 3, { delta: delta('unasked', [0]) }),
    )
    expect(await stateOf(store, 'a', [7, 8, 254])).toEqual({
      snapshots: [],
      deltas: [delta('x', [8, 254]), delta('y', [8]), delta('z', [7], 2)],
    })
  })

  test('a load since an earlier one gives only what is new, and a snapshot then replaces its slot', async () => {
    const { store, open } = await fresh()
    const [fence, other] = [await start(store, 'a'), await open()]
    let { mark } = await other.loadState('a', [1, 2, 3])
    const news = async () => {
      const { mark: next, ...state } = await other.loadState('a', [1, 2, 3], mark)
      mark = next
      return state
    }
    await commit(store, step(fence, 1, { snapshots: [snapshot(1, 'a')], delta: delta('x', [2, 3]) }))
    expect(await news()).toEqual({ snapshots: [snapshot(1, 'a')], deltas: [delta('x', [2, 3])] })
    expect(await news()).toEqual({ snapshots: [], deltas: [] })
    await commit(
      store,
      step(fence, 2, { delta: delta('y', [1, 2, 9]) }),
      step(fence, 3, { snapshots: [snapshot(2, 'b'), snapshot(3)] }),
      step(fence, 4, { delta: delta('z', [2]) }),
    )
    await tidy(store)
    expect(await news()).toEqual({
      snapshots: [snapshot(2, 'b'), snapshot(3)],
      deltas: [delta('y', [1]), delta('z', [2])],
    })
    await commit(store, step({ ...fence, epoch: (await claim(store, 'a')).epoch }, 1, { delta: delta('w', [3]) }))
    expect(await news()).toEqual({ snapshots: [], deltas: [delta('w', [3])] })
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
    expect(await stateOf(store, 'a', [1, 2])).toEqual({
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
    expect(await stateOf(store, 'a', [1])).toEqual({ snapshots: [], deltas: [] })
  })

  test('modules do not share state', async () => {
    const { store } = await fresh()
    const [a, b] = [await start(store, 'a'), await start(store, 'b')]
    await commit(store, step(a, 1, { delta: delta('x', [1]) }), step(b, 1, { snapshots: [snapshot(1, 'y')] }))
    expect(await stateOf(store, 'a', [1])).toEqual({ snapshots: [], deltas: [delta('x', [1])] })
    expect(await stateOf(store, 'unknown', [1])).toEqual({ snapshots: [], deltas: [] })
  })

  test('after any mix of deltas and snapshots, a slot loads its last snapshot and each delta since', async () => {
    const { store } = await fresh()
    const slots = [0, 7, 8, 100, 255]
    const fence = await start(store, 'a')
    const expected = new Map(slots.map((slot) => [slot, [] as string[]]))
    const moves = fc.sample(fc.tuple(fc.subarray(slots), fc.subarray(slots, { maxLength: 1 })), {
      seed: 1,
      numRuns: 50,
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

      if (index % 10 === 0) await tidy(store)
      const { snapshots, deltas } = await store.loadState('a', slots)
      for (const slot of slots) {
        const chunks = snapshots.find((found) => found.slot === slot)?.chunks ?? []
        const since = deltas.filter((found) => found.slots.includes(slot)).map((found) => found.bytes)
        expect([...chunks, ...since].map(textOf)).toEqual(expected.get(slot))
      }
    }
  })
}
