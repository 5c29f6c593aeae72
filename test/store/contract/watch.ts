import { expect, test } from 'vitest'
import type { Fence } from '../../../dist/model/step.js'
import type { Store } from '../../../dist/store/store.js'
import { change, commit, LONG_LEASE_MS, start, write } from './actions.js'
import type { Fresh } from './contract.js'
import { hostReport, step, textOf } from './samples.js'

type Act = (store: Store, fence: Fence) => Promise<unknown>

const TOLD_TO_ALL: [string, Act][] = [
  ['changes the catalog', (store) => change(store, { streams: [{ name: 's' }] })],
  ['writes', (store) => write(store, 'out', ['x'])],
  ['ends', (store) => store.end('out', 0)],
  ['marks writers idle', (store) => store.idle('out', null, null)],
  ['commits', (store, fence) => commit(store, step(fence, 1))],
  ['releases', (store, fence) => store.release('a', fence.epoch)],
  ['leaves', (store) => store.leave('host')],
  ['requests a stop', (store) => store.requestStop('host')],
]

const TOLD_TO_OTHERS: [string, Act][] = [
  ['renews a lease', (store) => store.heartbeat(hostReport('host', { name: 'new' }), LONG_LEASE_MS)],
  ['claims', (store) => store.claim('a', 'host', 1)],
  ['assigns', (store, fence) => store.assign('a', fence.epoch, [])],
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
  test.each(TOLD_TO_ALL)('a watcher hears when its own store object %s', async (_, act) => {
    const { store } = await fresh()
    const fence = await start(store, 'a')
    const heard = nextChange(store)
    await act(store, fence)
    expect(await heard).toEqual({ outside: false })
  })

  test.each([...TOLD_TO_ALL, ...TOLD_TO_OTHERS])('a watcher hears when another store object %s', async (_, act) => {
    const { store, open } = await fresh()
    const fence = await start(store, 'a')
    const heard = nextChange(await open())
    await act(store, fence)
    expect(await heard).toEqual({ outside: true })
  })

  test('calls may be merged, but one comes after the last change', async () => {
    const { store, open } = await fresh()
    const other = await open()
    const sawAll = new Promise((resolve) => {
      const stop = store.watch(async () => {
        const entries = await store.read('out', 49, 1).catch(() => [])
        if (entries.length === 0) return
        stop()
        resolve(textOf(entries[0]!.bytes))
      })
    })
    await Promise.all(Array.from({ length: 50 }, (_, index) => write(other, 'out', [`${index}`])))
    expect(await sawAll).toBe('49')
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
