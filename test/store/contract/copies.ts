import { expect, test } from 'vitest'
import type { Fence } from '../../../dist/model/step.js'
import type { Store } from '../../../dist/store/store.js'
import { placesOn } from '../backend-contract/samples.js'
import { change, claim, commit, contentsOf, headOf, start, stateOf, tidy, trim, write } from './actions.js'
import type { Fresh, Meddling } from './contract.js'
import { bytes, delta, records, snapshot, step } from './samples.js'

/** All that a store says of the module `a` and the stream `out`, but for who runs them. */
async function systemOf(store: Store) {
  const { catalog, heads, modules } = await store.view()
  return {
    specs: [catalog.modules, catalog.streams],
    heads,
    instances: modules.map(({ instances }) => instances),
    code: await store.code('bundle'),
    entries: await store.read('out', (await headOf(store)).firstSeq, 1e9),
    state: await stateOf(store, 'a'),
    local: await store.loadLocal('a', 0),
    writers: (await store.spreadOf(['out']))[0]!.hosts,
  }
}

/** Each step replaces some of the state and the local value. */
function work(store: Store, fence: Fence, number: number): Promise<string[]> {
  const text = `step ${number}`
  const state = { snapshots: [snapshot(2 * (number % 2), text, text)], delta: delta(text, [2 - 2 * (number % 2)]) }
  return commit(store, step(fence, number, { appends: [records(text)], local: bytes(text.repeat(500)), ...state }))
}

async function fill(store: Store): Promise<Fence> {
  const fence = await start(store, 'a')
  await change(store, { code: { bundle: bytes('code') }, streams: [{ name: 'out' }] })
  for (const number of [1, 2, 3]) await work(store, fence, number)
  await write(store, 'out', ['keyed'], 'key')
  await trim(store, 1)
  return fence
}

export function copiesContract(fresh: Fresh): void {
  test('a copy is of one moment while commits, trimming and tidying go on, and has no hosts or claims', async () => {
    const [{ store, open }, target] = [await fresh(), await fresh()]
    const fence = await fill(store)
    const before = await systemOf(store)
    let number = 3
    const copier = await open((real) => ({
      async read(...args) {
        await work(store, fence, ++number)
        await trim(store, 99)
        await tidy(store, { storedBefore: Number.MAX_SAFE_INTEGER })
        return real.read(...args)
      },
    }))
    await copier.copyTo(await target.openBackend())
    expect(number).toBeGreaterThan(6)

    const copy = target.store
    await tidy(copy)
    expect(await systemOf(copy)).toEqual(before)
    expect(await copy.view()).toMatchObject({ hosts: [], lapsed: [], modules: [{ ranks: [{ host: null, epoch: 0 }] }] })
    expect(await write(copy, 'out', ['again'], 'key')).toEqual({ offset: 3, count: 5, repeated: true })
    expect(await work(copy, fence, 4)).toEqual(['refused'])
    const { epoch } = await claim(copy, 'a')
    expect(epoch).toBeGreaterThan(fence.epoch)
    expect(await work(copy, { ...fence, epoch }, 1)).toEqual(['committed'])
  })

  test('a copy replaces all that its target held, and one that is cut short changes nothing', async () => {
    const [{ store }, target] = [await fresh(), await fresh()]
    await fill(store)
    const shelves = new Set<string>()
    const noting: Meddling = (real) => ({
      commit(each) {
        if (each.items.some(({ shelf }) => shelf.endsWith('/snapshots'))) throw new Error('cut short')
        for (const { shelf } of each.items) shelves.add(shelf)
        return real.commit(each)
      },
    })
    const old = await target.open(noting)
    const fence = await start(old, 'old')
    await write(old, 'out', ['old'], 'old key')
    await write(old, 'gone', ['old'])
    const before = await old.view()

    await expect(store.copyTo(await target.openBackend(noting))).rejects.toThrow('cut short')
    expect(await old.view()).toEqual({ ...before, now: expect.any(Number) })
    expect(await contentsOf(old)).toEqual(['old'])

    const backend = await target.openBackend()
    await store.copyTo(backend)
    await tidy(old)
    expect(await systemOf(old)).toEqual(await systemOf(store))
    for (const shelf of shelves) expect(await placesOn(backend, shelf)).toEqual([])
    expect(await commit(old, step(fence, 1))).toEqual(['refused'])
    expect(await old.changeCatalog({ version: before.catalog.version })).toBe(false)
    expect((await write(old, 'out', ['new'], 'old key')).repeated).toBe(false)
  })
}
