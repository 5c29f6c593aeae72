import { expect, test } from 'vitest'
import { change, claim, commit, LONG_LEASE_MS, lapse, start } from './actions.js'
import type { Fresh } from './contract.js'
import { hostReport, moduleSpec, step } from './samples.js'

export function hostsContract(fresh: Fresh): void {
  test('a host is listed with its latest report while its lease holds', async () => {
    const { store } = await fresh()
    await store.heartbeat(hostReport('host'), LONG_LEASE_MS)
    expect(await store.heartbeat(hostReport('host', { name: 'new' }), LONG_LEASE_MS)).toEqual({ stop: false })
    await lapse(store, 'lapsed')
    expect((await store.view()).hosts).toEqual([{ ...hostReport('host', { name: 'new' }), stopRequested: false }])
  })

  test('a request to stop reaches that host alone, at every later heartbeat', async () => {
    const { store } = await fresh()
    const beat = async (id: string) => (await store.heartbeat(hostReport(id), LONG_LEASE_MS)).stop
    await Promise.all([beat('one'), beat('two')])
    await store.requestStop('one')
    await store.requestStop('unknown')
    expect([await beat('one'), await beat('one'), await beat('two')]).toEqual([true, true, false])
    expect((await store.view()).hosts).toMatchObject([
      { id: 'one', stopRequested: true },
      { id: 'two', stopRequested: false },
    ])
  })

  test('a host that leaves is forgotten, and its claims alone are released', async () => {
    const { store } = await fresh()
    const fence = await start(store, 'a')
    await start(store, 'b')
    await change(store, { modules: [moduleSpec('c')] })
    const { epoch } = await claim(store, 'c', 'other')
    await store.leave('host')
    expect(await store.view()).toMatchObject({
      hosts: [{ id: 'other' }],
      modules: [
        { host: null, epoch: 0 },
        { host: null, epoch: 0 },
        { host: 'other', epoch },
      ],
    })
    expect(await commit(store, step(fence, 1))).toEqual(['refused'])
  })
}
