import { expect, test } from 'vitest'
import type { Fence } from '../../../dist/model/step.js'
import type { Store } from '../../../dist/store/store.js'
import { change, commit, LONG_LEASE_MS, place, start, tryClaim, write } from './actions.js'
import type { Fresh } from './contract.js'
import { hostReport, placement, records, step, textOf } from './samples.js'

type Act = (store: Store, fence: Fence) => Promise<unknown>

const CHANGES: [string, Act][] = [
  ['changes the catalog', (store) => change(store, { streams: [{ name: 's' }] })],
  ['writes', (store) => write(store, 'out', ['x'])],
  ['ends', (store) => store.end('out', 0)],
  ['marks writers idle', (store) => store.idle('out', null, null)],
  ['commits', (store, fence) => commit(store, step(fence, 1))],
  ['releases', (store, fence) => store.release(fence)],
  ['leaves', (store) => store.leave('host')],
  ['requests a stop', (store) => store.requestStop('host')],
  ['joins', (store) => store.heartbeat(hostReport('new'), LONG_LEASE_MS)],
  ['places', (store) => place(store, 'a', placement(['other']))],
  ['claims', (store) => tryClaim(store, 'a')],
]

function nextChange(store: Store): Promise<{ outside: boolean }> {
  return new Promise((resolve) => {
    const stop = store.watch((seen) => {
      stop()
      resolve(seen)
    })
  })
}

export function watchContract(fresh: Fresh): void {
  test.each(CHANGES)('watchers hear when a store object %s, and whether it was their own', async (_, act) => {
    const { store, open } = await fresh()
    const fence = await start(store, 'a')
    const other = await open()
    await other.view()
    const heard = [nextChange(store), nextChange(other)]
    await act(store, fence)
    expect(await Promise.all(heard)).toEqual([{ outside: false }, { outside: true }])
  })

  test('calls may be merged, but one comes after the last change', async () => {
    const { store, open } = await fresh()
    const other = await open()
    const sawAll = new Promise((resolve) => {
      const stop = store.watch(async () => {
        const entries = await store.read('out', 19, 1).catch(() => [])
        if (entries.length === 0) return
        stop()
        resolve(textOf(entries[0]!.bytes))
      })
    })
    await Promise.all(Array.from({ length: 20 }, (_, index) => write(other, 'out', [`${index}`])))
    expect(await sawAll).toBe('19')
  })

  test('a write and a step that wait side by side share a commit, whose entries a follower gets in order', async () => {
    const { store: other, open } = await fresh()
    const fence = await start(other, 'a')
    const store = await open()
    const heard: string[][] = []
    const stop = store.follow((appended) =>
      heard.push(appended.map(({ stream, entry, bytes }) => `${stream} ${entry.seq} ${textOf(bytes!)}`)),
    )
    await write(other, 'out', ['w'])
    await Promise.all([write(store, 'out', ['x']), store.commit([step(fence, 1, { appends: [records('y')] })])])
    stop()
    await write(store, 'out', ['z'])
    expect(heard).toEqual([['out 1 x', 'out 2 y']])
  })

  test('a follower hears only of the commit that landed, and not of one that lost a race', async () => {
    const { store: other, open } = await fresh()
    let races = 1
    const store = await open((real) => ({
      async commit(commit) {
        if (races-- > 0) await write(other, 'out', ['w'])
        return real.commit(commit)
      },
    }))
    const heard: number[] = []
    store.follow((appended) => heard.push(...appended.map(({ entry }) => entry.offset)))
    await write(store, 'out', ['x'])
    expect(heard).toEqual([1])
  })

  test('a watcher that has stopped hears no more, and the others go on', async () => {
    const { store } = await fresh()
    let calls = 0
    const stop = store.watch(() => calls++)
    const heard = nextChange(store)
    stop()
    await write(store, 'out', ['x'])
    await heard
    expect(calls).toBe(0)
  })
}
