import { expect, test } from 'vitest'
import { change, claim, commit, LONG_LEASE_MS, lapse, start, trim, write } from './actions.js'
import type { Fresh } from './contract.js'
import { hostReport, moduleSpec, records, step } from './samples.js'

export function hostsContract(fresh: Fresh): void {
  test('a host is listed with its latest report while its lease holds, and as lapsed after that', async () => {
    const { store } = await fresh()
    await store.heartbeat(hostReport('host'), LONG_LEASE_MS)
    await store.heartbeat(hostReport('host', { name: 'new' }), LONG_LEASE_MS)
    await lapse(store, 'lapsed')
    const { hosts, lapsed } = await store.view()
    expect([hosts, lapsed]).toEqual([[{ ...hostReport('host', { name: 'new' }), stopRequested: false }], ['lapsed']])
  })

  test('all agree that the oldest live host is the manager, and one that was made to leave is the youngest', async () => {
    const { store, open } = await fresh()
    const other = await open()
    const beat = (id: string) => store.heartbeat(hostReport(id), LONG_LEASE_MS)
    const order = async () => (await other.view()).hosts.map(({ id }) => id)
    for (const id of ['c', 'a', 'b', 'c']) await beat(id)
    expect(await order()).toEqual(['c', 'a', 'b'])
    await lapse(store, 'c')
    expect(await order()).toEqual(['a', 'b'])
    await other.leave('c')
    expect((await store.view()).lapsed).toEqual([])
    await beat('c')
    expect(await order()).toEqual(['a', 'b', 'c'])
  })

  test('a request to stop reaches that host alone, and outlasts its heartbeats', async () => {
    const { store } = await fresh()
    const beat = (id: string) => store.heartbeat(hostReport(id), LONG_LEASE_MS)
    for (const id of ['one', 'two']) await beat(id)
    await store.requestStop('one')
    await store.requestStop('unknown')
    await beat('one')
    expect((await store.view()).hosts).toMatchObject([
      { id: 'one', stopRequested: true },
      { id: 'two', stopRequested: false },
    ])
  })

  test('a host that leaves is forgotten, and its claims alone are released', async () => {
    const { store, openBackend } = await fresh()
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
      ].map((rank) => ({ ranks: [rank] })),
    })
    expect(await commit(store, step(fence, 1))).toEqual(['refused'])
    expect(await (await openBackend()).leases()).toHaveLength(1)
  })

  test('a heartbeat and a hurried view do not wait for a write', async () => {
    const { open } = await fresh()
    let gate = Promise.resolve()
    const store = await open((real) => ({ commit: (each) => gate.then(() => real.commit(each)) }))
    await store.heartbeat(hostReport('host'), LONG_LEASE_MS)
    let letPass!: () => void
    gate = new Promise((resolve) => (letPass = resolve))
    const written = write(store, 'out', ['x'])
    await store.heartbeat(hostReport('host', { name: 'new' }), LONG_LEASE_MS)
    const view = await store.view({ hurried: true })
    letPass()
    await written
    expect(view).toMatchObject({ heads: [], hosts: [{ name: 'new' }] })
  })

  test("the records of each stream are counted by their host's name, until the stream is cleared", async () => {
    const { store } = await fresh()
    await change(store, { modules: [moduleSpec('a')] })
    for (const [id, name, count] of [
      ['1', 'east', 2],
      ['2', 'west', 3],
      ['3', 'east', 4],
    ] as const) {
      await store.heartbeat(hostReport(id, { name }), LONG_LEASE_MS)
      const fence = { module: 'a', rank: 0, epoch: (await claim(store, 'a', id)).epoch }
      const first = step(fence, 1, { appends: [records('x', count), { ...records('x'), stream: 'a.dead' }] })
      await commit(store, first, first)
      await store.leave(id)
    }
    await write(store, 'out', ['outside'])
    await trim(store, 1)
    const spread = await store.spreadOf(['unknown', 'out', 'a.dead'])
    expect(spread.map(({ hosts }) => Object.fromEntries(hosts))).toEqual([
      {},
      { east: 6, west: 3 },
      { east: 2, west: 1 },
    ])
    const { shards } = spread[1]!
    expect([undefined, 14]).toContain(shards && Object.values(shards).reduce((sum, count) => sum + count, 0))
    await change(store, { clear: ['out'] })
    expect((await store.spreadOf(['out']))[0]!.hosts).toEqual([])
  })
}
