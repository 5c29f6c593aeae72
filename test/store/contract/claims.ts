import { expect, test } from 'vitest'
import { change, claim, commit, contentsOf, LONG_LEASE_MS, lapse, runtimeOf, start, statusesOf } from './actions.js'
import type { Fresh } from './contract.js'
import { bytes, hostReport, moduleSpec, progress, records, step } from './samples.js'

export function claimsContract(fresh: Fresh): void {
  test('a claim gives the module to a host, with its stored instances', async () => {
    const { store } = await fresh()
    await change(store, { modules: [moduleSpec('a')] })
    const first = await claim(store, 'a')
    expect(first).toEqual({ epoch: expect.any(Number), terminated: false, instances: [] })
    const instances = [
      { progress: progress({ status: 'ended', endMark: 1 }), local: bytes('x') },
      { progress: progress() },
      { progress: progress(), local: bytes('') },
    ]
    expect(await store.assign('a', first.epoch, instances)).toBe(true)
    expect(await runtimeOf(store, 'a')).toEqual({
      name: 'a',
      host: 'host',
      epoch: first.epoch,
      terminated: false,
      instances: instances.map((instance) => instance.progress),
    })
    expect((await claim(store, 'a')).instances).toStrictEqual(instances)
  })

  test('no two claims share an epoch, even after a module is removed', async () => {
    const { store } = await fresh()
    const epochs = [(await start(store, 'a')).epoch, (await start(store, 'b')).epoch, (await claim(store, 'a')).epoch]
    await change(store, { remove: ['a', 'b'] })
    epochs.push((await start(store, 'a')).epoch)
    expect(new Set([0, ...epochs]).size).toBe(5)
  })

  test('a claim is refused for another catalog version, an unknown module, or a host that is not live', async () => {
    const { store } = await fresh()
    await change(store, { modules: [moduleSpec('a')] })
    await store.heartbeat(hostReport('host'), LONG_LEASE_MS)
    await lapse(store, 'lapsed')
    expect(await store.claim('a', 'host', 0)).toBe(false)
    expect(await store.claim('unknown', 'host', 1)).toBe(false)
    expect(await store.claim('a', 'unknown', 1)).toBe(false)
    expect(await store.claim('a', 'lapsed', 1)).toBe(false)
    expect(await runtimeOf(store, 'a')).toMatchObject({ host: null, epoch: 0 })
  })

  test('of two live hosts that claim a module at once, one gets it', async () => {
    const { store, open } = await fresh()
    const other = await open()
    await change(store, { modules: [moduleSpec('a')] })
    await Promise.all(['one', 'two'].map((id) => store.heartbeat(hostReport(id), LONG_LEASE_MS)))
    const claims = await Promise.all([store.claim('a', 'one', 1), other.claim('a', 'two', 1)])
    expect(claims.filter(Boolean)).toHaveLength(1)
    expect((await runtimeOf(store, 'a')).host).toBe(claims[0] ? 'one' : 'two')
  })

  test('a stalled instance that wakes after its work was moved commits nothing', async () => {
    const { store, open } = await fresh()
    const old = await start(store, 'a')
    await commit(store, step(old, 1, { appends: [records('before')] }))
    await lapse(store, 'host')
    expect((await runtimeOf(store, 'a')).host).toBeNull()
    const other = await open()
    const { epoch } = await claim(other, 'a', 'other')

    await store.heartbeat(hostReport('host'), LONG_LEASE_MS)
    const late = {
      appends: [records('late')],
      delta: { stateVersion: 1, slots: [0], bytes: bytes('late') },
      terminates: true,
    }
    expect(await commit(store, step(old, 1, late), step(old, 2, late))).toEqual(['refused', 'refused'])
    expect(await store.assign('a', old.epoch, [])).toBe(false)
    await store.release('a', old.epoch)

    expect(await commit(other, step({ ...old, epoch }, 1, { appends: [records('after')] }))).toEqual(['committed'])
    expect(await contentsOf(store)).toEqual(['before', 'after'])
    expect((await store.loadState('a', [0])).deltas).toEqual([])
    expect(await runtimeOf(store, 'a')).toMatchObject({ host: 'other', terminated: false })
  })

  test('a host whose lease lapsed keeps a claim that nobody took', async () => {
    const { store } = await fresh()
    const fence = await start(store, 'a')
    await lapse(store, 'host')
    expect(await commit(store, step(fence, 1))).toEqual(['committed'])
    await store.heartbeat(hostReport('host'), LONG_LEASE_MS)
    expect(await runtimeOf(store, 'a')).toMatchObject({ host: 'host', epoch: fence.epoch })
  })

  test('assigning replaces all instances, and a rank that stays keeps its step number', async () => {
    const { store } = await fresh()
    const fence = await start(store, 'a', { instances: 2 })
    await commit(store, step(fence, 1, { local: bytes('gone') }))
    await store.assign('a', fence.epoch, [{ progress: progress({ watermark: 1 }) }])
    expect(await commit(store, step(fence, 1), step({ ...fence, rank: 1 }, 1))).toEqual(['repeated', 'refused'])
    expect((await claim(store, 'a')).instances).toEqual([{ progress: progress({ watermark: 1 }) }])
  })

  test('nothing commits under a released claim, and another host may take the module', async () => {
    const { store } = await fresh()
    const fence = await start(store, 'a')
    await store.release('a', fence.epoch)
    expect(await runtimeOf(store, 'a')).toMatchObject({ host: null, epoch: 0, instances: [progress()] })
    expect(await commit(store, step(fence, 1), step({ ...fence, epoch: 0 }, 1))).toEqual(['refused', 'refused'])
    expect([await store.assign('a', fence.epoch, []), await store.assign('a', 0, [])]).toEqual([false, false])
    expect((await claim(store, 'a', 'other')).instances).toHaveLength(1)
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
