import { expect, test } from 'vitest'
import { WatershedError } from '../../../dist/model/errors.js'
import { change, claim, commit, contentsOf, headOf, LONG_LEASE_MS, runtimeOf, start, write } from './actions.js'
import type { Fresh } from './contract.js'
import { bytes, hostReport, moduleSpec, progress, records, step } from './samples.js'

export function callsContract(fresh: Fresh): void {
  test('a new store is empty', async () => {
    const { store } = await fresh()
    expect(await store.view()).toEqual({
      now: expect.any(Number),
      catalog: { version: 0, modules: [], streams: [] },
      heads: [],
      modules: [],
      hosts: [],
      lapsed: [],
      epoch: 0,
    })
  })

  test('writes take effect in the order they were made, awaited or not, and a view sees those before it', async () => {
    const { store } = await fresh()
    const calls = Array.from({ length: 20 }, () => Promise.all([write(store, 'out', ['x']), store.view()]))
    for (const [index, [{ offset }, view]] of (await Promise.all(calls)).entries()) {
      expect(offset).toBe(index)
      expect(view.heads[0]!.offset).toBeGreaterThan(index)
    }
  })

  test('all that was acknowledged is there when the store is opened again', async () => {
    const { store, open } = await fresh()
    const fence = await start(store, 'a')
    const delta = { stateVersion: 1, slots: [4], bytes: bytes('delta') }
    await commit(store, step(fence, 1, { appends: [records('x')], delta, progress: progress({ watermark: 5 }) }))
    const before = await store.view()
    await store.close()

    const again = await open()
    expect(await again.view()).toEqual({ ...before, now: expect.any(Number) })
    expect(await contentsOf(again)).toEqual(['x', '<watermark>'])
    expect((await again.loadState('a', [4])).deltas).toEqual([delta])
  })

  test('a view shows one moment while another store object commits', async () => {
    const { store, open } = await fresh()
    const fence = await start(store, 'a')
    const reader = await open()
    const commits = Array.from({ length: 40 }, (_, index) =>
      commit(
        store,
        step(fence, index + 1, {
          appends: [records('x')],
          progress: progress({ fraction: { done: index + 1, total: 40 } }),
        }),
      ),
    )
    for (let done = 0; done < 40; ) {
      const view = await reader.view()
      done = view.modules[0]!.instances[0]!.fraction?.done ?? 0
      expect(view.heads.find(({ stream }) => stream === 'out')!.offset).toBe(done)
    }
    await Promise.all(commits)
  })

  test.each([
    ['a whole buffer', () => new Uint8Array(100_000)],
    ['a view of a larger buffer', () => new Uint8Array(300_000).subarray(7, 100_007)],
    ['a pooled Buffer', () => Buffer.allocUnsafe(10)],
    ['shared memory', () => new Uint8Array(new SharedArrayBuffer(200_000), 3, 100_000)],
  ])("bytes passed in as %s stay the caller's, to change once the call has settled", async (_, allocate) => {
    const { store } = await fresh()
    const batch = allocate().fill(1)
    const { length } = batch
    await store.write({ writer: 'w', stream: 'out', batches: [{ count: 1, batch }] })
    expect(batch.filter((byte) => byte === 1)).toHaveLength(length)
    batch.fill(2)
    expect(Buffer.alloc(length, 1).equals((await store.read('out', 0, 1))[0]!.bytes)).toBe(true)
  })

  test('the bytes of each entry own their buffer, and may be given away', async () => {
    const { store } = await fresh()
    const texts = ['a', 'b'.repeat(100_000), '', 'c']
    await write(store, 'out', texts)
    await store.end('out', 4)
    for (const entry of await store.read('out', 0, 1e9)) {
      expect([entry.bytes.byteOffset, entry.bytes.buffer.byteLength]).toEqual([0, entry.bytes.length])
      structuredClone(entry.bytes.fill(0), { transfer: [entry.bytes.buffer as ArrayBuffer] })
    }
    expect(await contentsOf(store)).toEqual([...texts, '<end>'])
  })

  test('NUL, lone surrogates and __proto__ survive in every name and text', async () => {
    const { store } = await fresh()
    const names = ['a\u0000b', 'a\u0000c', 'a', '\ud800', '\udc00', '\ufffd', '\u00010000', '\u0000', '😀', '__proto__']
    for (const name of names) {
      const spec = moduleSpec(name, { code: name, args: name, outputs: [name] })
      const stream = { name, structure: { [name]: name } }
      const host = hostReport(name, {
        modules: { [name]: { state: 'failed', error: name, inputRate: 0, outputRate: 0, waiting: false } },
      })
      const at = progress({ positions: { [name]: { seq: 1, row: 2, offset: 3, status: 'active', watermark: null } } })
      await change(store, { code: { [name]: bytes('code') }, modules: [spec], streams: [stream] })
      const { epoch } = await claim(store, name, name)
      await store.heartbeat(host, LONG_LEASE_MS)
      await commit(store, step({ module: name, rank: 0, epoch }, 1, { progress: at }))
      expect(await write(store, name, ['x'], name)).toEqual({ offset: 0, count: 1, repeated: false })
      expect((await write(store, 'out', ['x'], name)).repeated).toBe(false)

      const view = await store.view()
      expect(view.catalog.modules).toContainEqual(spec)
      expect(view.catalog.streams).toContainEqual(stream)
      expect(view.hosts).toContainEqual({ ...host, stopRequested: false })
      expect((await runtimeOf(store, name)).ranks).toEqual([{ host: name, epoch, progress: at, incoming: [] }])
      expect((await headOf(store, name)).producers[0]!.module).toBe(name)
      expect(await store.code(name)).toEqual(bytes('code'))
    }
  })

  test('every byte value survives', async () => {
    const { store } = await fresh()
    const batch = Uint8Array.from({ length: 256 }, (_, byte) => byte)
    await store.write({ writer: 'w', stream: 'out', batches: [{ count: 1, batch }] })
    expect((await store.read('out', 0, 1))[0]!.bytes).toEqual(batch)
  })

  test('closing answers the calls already made, refuses later ones, and may be repeated', async () => {
    const { store } = await fresh()
    const written = write(store, 'out', ['x'])
    await Promise.all([store.close(), store.close()])
    expect((await written).count).toBe(1)
    await expect(store.view()).rejects.toThrow(WatershedError)
  })
}
