import { expect, test } from 'vitest'
import type { Store } from '../../../dist/store/store.js'
import { change, contentsOf, runtimeOf, write } from './actions.js'
import type { Fresh } from './contract.js'
import { bytes, moduleSpec } from './samples.js'

async function redrive(store: Store, from: number, to: number, ends: string[] = []): Promise<boolean> {
  const { version } = (await store.view()).catalog
  const batches = [{ stream: 'again', count: to - from, batch: bytes(`${from}-${to}`) }]
  return store.redrive({ module: 'a', catalogVersion: version, kind: 'shed', from, to, batches, ends })
}

export function redrivesContract(fresh: Fresh): void {
  test('of two that bring back the same records, one does', async () => {
    const { store, open } = await fresh()
    await change(store, { modules: [moduleSpec('a')] })
    const other = await open()
    expect((await Promise.all([redrive(store, 0, 2), redrive(other, 0, 2)])).sort()).toEqual([false, true])
    expect(await redrive(other, 2, 3, ['again'])).toBe(true)
    expect(await contentsOf(store, 'again')).toEqual(['0-2', '2-3', '<end>'])
    expect((await runtimeOf(store, 'a')).redriven).toEqual({ dead: 0, shed: 3 })
  })

  test('a module that is new or reset is owed nothing that was set aside before', async () => {
    const { store } = await fresh()
    await write(store, 'a.dead', ['xx'])
    await change(store, { modules: [moduleSpec('a')] })
    await write(store, 'a.shed', ['xxx'])
    await change(store, { modules: [moduleSpec('a', { args: 'other' })] })
    expect((await runtimeOf(store, 'a')).redriven).toEqual({ dead: 2, shed: 0 })
    await change(store, { reset: ['a'], clear: ['a.dead'] })
    expect((await runtimeOf(store, 'a')).redriven).toEqual({ dead: 0, shed: 3 })
  })

  test("a placement's notes are written only with it", async () => {
    const { store } = await fresh()
    await change(store, { modules: [moduleSpec('a', { kind: 'source' })] })
    for (const version of [0, 1]) {
      const note = { writer: 'w', stream: 'notes', batches: [{ count: 1, batch: bytes(`at ${version}`) }] }
      await store.place([['a', { count: 1, hosts: [null], owners: [] }]], version, [note])
    }
    expect(await contentsOf(store, 'notes')).toEqual(['at 1'])
  })
}
