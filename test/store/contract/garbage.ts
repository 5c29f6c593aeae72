import { expect, test } from 'vitest'
import { placesOn } from '../backend-contract/samples.js'
import { change, commit, contentsOf, start, startTwo, stateOf, tidy, trim, write } from './actions.js'
import type { Fresh } from './contract.js'
import { bytes, delta, laterBy, records, snapshot, step } from './samples.js'

const DAY_MS = 24 * 60 * 60 * 1000

/** A store object whose commits are watched, and a way to ask the database which of their items it still has. */
async function watched(fresh: Fresh) {
  const { open, openBackend } = await fresh()
  const shelves = new Set<string>()
  const store = await open((real) => ({
    commit(each) {
      for (const { shelf } of each.items) shelves.add(shelf)
      return real.commit(each)
    },
  }))
  const backend = await openBackend()
  const itemsLeft = async (): Promise<string[]> => {
    const lists = [...shelves].map(async (shelf) =>
      (await placesOn(backend, shelf)).map((place) => `${shelf} ${place}`),
    )
    return (await Promise.all(lists)).flat()
  }
  return { store, backend, itemsLeft }
}

export function garbageContract(fresh: Fresh): void {
  test('no item, blob or row is left when all that named it is gone', async () => {
    const { store, backend, itemsLeft } = await watched(fresh)
    const value = new Uint8Array(2000)
    const [fence] = await startTwo(store, 'a')
    for (const number of [1, 2]) {
      await change(store, { code: { bundle: value } })
      for (const chunk of [0, 1, 1]) await store.stage(fence, chunk, value)
      const state = { local: value, delta: delta('x', [0]), snapshots: [snapshot(2, 'y', 'z')] }
      await commit(store, step(fence, number, { appends: [records('x'), records(0)], ...state }))
      await store.stage({ writer: 'w' }, 0, value)
      await store.write({ writer: 'w', stream: 'out', batches: [{ count: 1, batch: 0 }], idempotencyKey: 'key' })
      await write(store, 'trimmed', ['x'], `key ${number}`)
    }
    await change(store, { remove: ['a'] })
    await change(store, { clear: ['out', 'a.dead'] })
    await trim(store, 2, 'trimmed')
    await store.stage(fence, 0, value)
    await store.leave('host')
    await tidy(store, { storedBefore: Number.MAX_SAFE_INTEGER })

    expect([await itemsLeft(), await backend.looseOwners(), await backend.leases()]).toEqual([[], [], []])
    const tables = new Set((await backend.look(0)).rows.map(([key]) => key.split(':')[0]))
    expect([...tables].sort()).toEqual(['counters', 'garbage', 'logs', 'receipts', 'system'])
  })

  test('a delta goes once snapshots cover all its slots, and its time of grace has passed', async () => {
    const { store, itemsLeft } = await watched(fresh)
    const fence = await start(store, 'a')
    await commit(store, step(fence, 1, { delta: delta('x', [1, 200]) }), step(fence, 2, { snapshots: [snapshot(1)] }))
    await tidy(store)
    const held = await itemsLeft()
    expect(held).toHaveLength(1)
    await commit(store, step(fence, 3, { snapshots: [snapshot(200)] }))
    await tidy(store, { graceMs: 600_000 })
    expect(await itemsLeft()).toContain(held[0])
    await tidy(store)
    expect(await itemsLeft()).toEqual([])
  })

  test('a load whose state is deleted under it gives the state that replaced it', async () => {
    const { store, open } = await fresh()
    const fence = await start(store, 'a')
    await commit(store, step(fence, 1, { snapshots: [snapshot(1, 'old')] }), step(fence, 2, { delta: delta('x', [1]) }))
    let reads = 0
    const reader = await open((real) => ({
      async read(...args) {
        if (++reads === 2)
          await commit(store, step(fence, 3, { snapshots: [snapshot(1, 'new')] })).then(() => tidy(store))
        return real.read(...args)
      },
    }))
    expect(await stateOf(reader, 'a')).toEqual({ snapshots: [snapshot(1, 'new')], deltas: [] })
  })

  test("a silent writer's chunks go after a day, and those of a claim only with the claim", async () => {
    const { store, open, openBackend } = await fresh()
    const fence = await start(store, 'a')
    for (const owner of [fence, { writer: 'silent' }]) await store.stage(owner, 0, bytes('x'))
    const backend = await openBackend()
    await tidy(store)
    expect(await backend.looseOwners()).toHaveLength(2)
    await tidy(await open(laterBy(DAY_MS + 60_000)))
    expect(await backend.looseOwners()).toHaveLength(1)
    expect(await commit(store, step(fence, 1, { appends: [records(0)] }))).toEqual(['committed'])
    expect(await contentsOf(store)).toEqual(['x'])
  })

  test('a copy that died holds garbage back only for a time, and leaves no row', async () => {
    const { open, openBackend } = await fresh()
    let commits = 0
    const dying = await open((real) => ({
      commit: (each) => (commits++ === 0 ? real.commit(each) : Promise.reject(new Error('dead'))),
    }))
    await dying.copyTo(await (await fresh()).openBackend())
    const backend = await openBackend()
    const holds = async () => (await backend.look(0)).rows.filter(([key]) => key.startsWith('holds:'))
    await tidy(await open())
    expect(await holds()).toHaveLength(1)
    await tidy(await open(laterBy(DAY_MS)))
    expect(await holds()).toEqual([])
  })
}
