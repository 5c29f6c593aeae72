import { expect, test } from 'vitest'
import { slotsOf } from '../../../dist/model/placement.js'
import { ALL_SLOTS } from '../../../dist/model/slots.js'
import type { Claim } from '../../../dist/store/store.js'
import {
  change,
  claim,
  commit,
  contentsOf,
  LONG_LEASE_MS,
  lapse,
  place,
  runtimeOf,
  start,
  startTwo,
  stateOf,
  statusesOf,
  tryClaim,
} from './actions.js'
import type { Fresh } from './contract.js'
import { bytes, delta, holding, hostReport, moduleSpec, placement, progress, records, step } from './samples.js'

export function claimsContract(fresh: Fresh): void {
  test("a module's home lasts until it is given another file", async () => {
    const { store } = await fresh()
    const reading = (path: string, args = '{}') => ({
      modules: [moduleSpec('a', { args, files: { path, addedOn: 'here' } })],
    })
    await change(store, reading('x'))
    await store.heartbeat(hostReport('one'), LONG_LEASE_MS)
    await place(store, 'a', placement(['one']))
    await tryClaim(store, 'a', { rank: 0, host: 'one', home: 'there' })
    await change(store, reading('x', 'other'))
    expect((await runtimeOf(store, 'a')).home).toBe('there')
    await change(store, reading('y'))
    expect((await runtimeOf(store, 'a')).home).toBeNull()
  })

  test('a claim gives one instance to its host, with what it last committed', async () => {
    const { store } = await fresh()
    await change(store, { modules: [moduleSpec('a', { instances: 2 })] })
    for (const id of ['one', 'two']) await store.heartbeat(hostReport(id), LONG_LEASE_MS)
    await place(store, 'a', placement(['one', 'two']))
    const request = { rank: 1, host: 'two', home: 'there' }
    const first = (await tryClaim(store, 'a', request)) as Claim
    expect(first).toMatchObject({ terminated: false, local: undefined })
    expect(slotsOf(first.progress)).toEqual(ALL_SLOTS.filter((slot) => slot % 2 === 1))
    expect(await runtimeOf(store, 'a')).toMatchObject({
      home: 'there',
      ranks: [
        { host: null, epoch: 0 },
        { host: 'two', epoch: first.epoch, progress: first.progress },
      ],
    })

    const fence = { module: 'a', rank: 1, epoch: first.epoch }
    const at = holding([1], { watermark: 5 })
    await commit(store, step(fence, 1, { progress: at, local: bytes('x') }))
    const second = (await tryClaim(store, 'a', request)) as Claim
    expect(second).toMatchObject({ progress: at, local: bytes('x') })
    expect(await commit(store, step(fence, 2), step({ ...fence, epoch: second.epoch }, 1))).toEqual([
      'refused',
      'committed',
    ])
  })

  test('no two claims share an epoch, even after a module is removed', async () => {
    const { store } = await fresh()
    const epochs = [...(await startTwo(store, 'a')), await start(store, 'b'), await claim(store, 'a')].map(
      ({ epoch }) => epoch,
    )
    await change(store, { remove: ['a', 'b'] })
    epochs.push((await start(store, 'a')).epoch)
    expect(new Set([0, ...epochs]).size).toBe(6)
    expect((await store.view()).epoch).toBe(epochs.at(-1))
  })

  test('a claim is refused for another catalog version, or an instance that is not placed on a known host', async () => {
    const { store } = await fresh()
    await change(store, { modules: [moduleSpec('a'), moduleSpec('unplaced')] })
    for (const id of ['host', 'other']) await store.heartbeat(hostReport(id), LONG_LEASE_MS)
    await place(store, 'a', placement(['host', 'unknown']))
    const wrong = [
      { catalogVersion: 0 },
      { module: 'unknown' },
      { module: 'unplaced' },
      { host: 'other' },
      { rank: 1 },
      { rank: 2 },
      { rank: 1, host: 'unknown' },
    ]
    for (const fields of wrong) expect(await tryClaim(store, 'a', fields)).toBe(false)
    expect((await store.view()).epoch).toBe(0)
    expect(await tryClaim(store, 'a')).not.toBe(false)
  })

  test('an instance that is placed elsewhere stays with its host until that lets go', async () => {
    const { store } = await fresh()
    const fence = await start(store, 'a')
    await store.heartbeat(hostReport('other'), LONG_LEASE_MS)
    await place(store, 'a', placement(['other']))
    expect(await tryClaim(store, 'a', { host: 'other' })).toBe(false)
    expect(await commit(store, step(fence, 1))).toEqual(['committed'])
    await store.release(fence)
    expect(await tryClaim(store, 'a')).toBe(false)
    expect(await tryClaim(store, 'a', { host: 'other' })).toMatchObject({ progress: progress() })
  })

  test('instances of two builds never run together, even if they are claimed at once', async () => {
    const { store, open } = await fresh()
    const stores = [store, await open()]
    await change(store, { modules: [moduleSpec('a')] })
    await store.heartbeat(hostReport('host'), LONG_LEASE_MS)
    await place(store, 'a', placement(['host', 'host']))
    const ask = (rank: number) => tryClaim(stores[rank]!, 'a', { rank, build: `build ${rank}` })
    const claims = await Promise.all([ask(0), ask(1)])
    expect(claims.filter(Boolean)).toHaveLength(1)
    const rank = claims.findIndex(Boolean)
    await store.release({ module: 'a', rank, epoch: (claims[rank] as Claim).epoch })
    expect(await ask(1 - rank)).not.toBe(false)
  })

  test('a stalled instance that wakes after its work was moved commits nothing', async () => {
    const { store, open } = await fresh()
    const old = await start(store, 'a')
    await commit(store, step(old, 1, { appends: [records('before')] }))
    await lapse(store, 'host')
    const other = await open()
    await other.leave('host')
    const { epoch } = await claim(other, 'a', 'other')

    const late = { appends: [records('late')], delta: delta('late', [0]), terminates: true }
    expect(await commit(store, step(old, 2, late), step(old, 1, late))).toEqual(['refused', 'refused'])
    await store.heartbeat(hostReport('host'), LONG_LEASE_MS)
    await store.release(old)

    expect(await commit(other, step({ ...old, epoch }, 1, { appends: [records('after')] }))).toEqual(['committed'])
    expect(await contentsOf(store)).toEqual(['before', 'after'])
    expect((await stateOf(store, 'a')).deltas).toEqual([])
    expect(await runtimeOf(store, 'a')).toMatchObject({ ranks: [{ host: 'other' }], terminated: false })
  })

  test('a host whose lease lapsed keeps its claim until it is made to leave', async () => {
    const { store } = await fresh()
    const fence = await start(store, 'a')
    await lapse(store, 'host')
    expect((await runtimeOf(store, 'a')).ranks).toMatchObject([{ host: null, epoch: fence.epoch }])
    await expect(claim(store, 'a', 'other')).rejects.toThrow('refused')
    expect(await commit(store, step(fence, 1))).toEqual(['committed'])
    await store.heartbeat(hostReport('host'), LONG_LEASE_MS)
    expect((await runtimeOf(store, 'a')).ranks).toMatchObject([{ host: 'host', epoch: fence.epoch }])
  })

  test('nothing commits under a released claim, and the other instances go on', async () => {
    const { store } = await fresh()
    const [first, second] = await startTwo(store, 'a')
    await store.release(first)
    await store.release({ ...second, epoch: first.epoch })
    expect((await runtimeOf(store, 'a')).ranks).toMatchObject([{ host: null, epoch: 0 }, { host: 'host' }])
    const fences = [first, { ...first, epoch: 0 }, { ...first, epoch: second.epoch }, second]
    expect(await commit(store, ...fences.map((fence) => step(fence, 1)))).toEqual([
      'refused',
      'refused',
      'refused',
      'committed',
    ])
  })

  test.each([
    ['source', false, 'active'],
    ['source', true, 'ended'],
    ['module', false, 'ended'],
  ] as const)('a claim leaves an ended %s (terminated: %s) %s', async (kind, terminates, status) => {
    const { store } = await fresh()
    await commit(
      store,
      step(await start(store, 'a', { kind }), 1, { terminates, progress: progress({ status: 'ended', endMark: 1 }) }),
    )
    expect((await claim(store, 'a')).terminated).toBe(terminates)
    expect(await statusesOf(store)).toEqual({ a: status })
  })
}
