import { expect, test } from 'vitest'
import { claim, commit, contentsOf, runtimeOf, start, startTwo, statusesOf } from './actions.js'
import type { Fresh } from './contract.js'
import { bytes, progress, records, step } from './samples.js'

export function commitsContract(fresh: Fresh): void {
  test('a step stores its output, progress and local value, and tells its envelopes', async () => {
    const { store } = await fresh()
    const fence = await start(store, 'a')
    const at = progress({
      groups: [
        {
          slots: [0, 255],
          positions: { in: { seq: 3, row: 1, offset: 9, status: 'active', watermark: 4 } },
          endMark: 0,
          watermark: 4,
        },
      ],
    })
    const appends = [
      records('x', 2),
      { ...records('hello', 0), kind: 'announcement' as const },
      { ...records('bad'), stream: 'a.dead' },
      records('y'),
    ]
    const outcomes = await store.commit([step(fence, 1, { appends, progress: at, local: bytes('local') })])

    const [x, hello, y] = (await store.read('out', 0, 1e9)).map(({ bytes: _, ...envelope }) => ({
      ...envelope,
      stream: 'out',
    }))
    expect(outcomes).toEqual([
      { kind: 'committed', entries: [x, hello, expect.objectContaining({ stream: 'a.dead', seq: 0 }), y] },
    ])
    expect([hello, y]).toMatchObject([
      { kind: 'announcement', offset: 2, count: 0 },
      { seq: 2, offset: 2 },
    ])
    expect(await contentsOf(store)).toEqual(['x', 'hello', 'y'])
    expect((await runtimeOf(store, 'a')).instances).toEqual([at])
    expect((await claim(store, 'a')).local).toEqual(bytes('local'))
  })

  test.each([0, 3, 100_000])('a local value of %i bytes stays until a step changes it', async (size) => {
    const { store } = await fresh()
    const local = bytes('n'.repeat(size))
    const fence = await start(store, 'a')
    await commit(store, step(fence, 1, { local: bytes('old') }), step(fence, 2, { local }), step(fence, 3))
    expect((await claim(store, 'a')).local).toEqual(local)
  })

  test("each instance's local value can be loaded without a claim", async () => {
    const { store } = await fresh()
    const [, second] = await startTwo(store, 'a')
    await commit(store, step(second, 1, { local: bytes('second') }))
    const loaded = [0, 1, 2].map((rank) => store.loadLocal('a', rank))
    expect(await Promise.all(loaded)).toEqual([undefined, bytes('second'), undefined])
    expect(await store.loadLocal('unknown', 0)).toBeUndefined()
  })

  test('a commit whose answer was lost is retried without doubling', async () => {
    const { store, open } = await fresh()
    const fence = await start(store, 'a')
    const steps = ['x', 'y', 'z'].map((text, index) =>
      step(fence, index + 1, { appends: [records(text)], delta: { stateVersion: 1, slots: [0], bytes: bytes(text) } }),
    )
    await store.commit(steps.slice(0, 2))
    expect(await commit(await open(), ...steps)).toEqual(['repeated', 'repeated', 'committed'])
    expect(await contentsOf(store)).toEqual(['x', 'y', 'z'])
    expect((await store.loadState('a', [0])).deltas).toHaveLength(3)
  })

  test("a missing step voids that instance's later ones, and no one else's", async () => {
    const { store } = await fresh()
    const [a, second] = await startTwo(store, 'a')
    const b = await start(store, 'b')
    const outcomes = await commit(
      store,
      step(a, 2, { appends: [records('a2')] }),
      step(second, 1, { appends: [records('sibling')] }),
      step(a, 3, { appends: [records('a3')] }),
      step(b, 1, { appends: [records('b')] }),
    )
    expect(outcomes).toEqual(['refused', 'committed', 'refused', 'committed'])
    expect(await contentsOf(store)).toEqual(['sibling', 'b'])
  })

  test('a commit that fails leaves none of its steps, and may be tried again', async () => {
    const { store } = await fresh()
    const fence = await start(store, 'a')
    const steps = [
      step(fence, 1, { appends: [records('x')], progress: progress({ watermark: 1 }) }),
      step(fence, 2, { appends: [records(7)] }),
    ]
    const before = await runtimeOf(store, 'a')
    await expect(store.commit(steps)).rejects.toThrow('chunk 7')
    expect(await contentsOf(store)).toEqual([])
    expect(await runtimeOf(store, 'a')).toEqual(before)
    await store.stage(fence, 7, bytes('y'))
    expect(await commit(store, ...steps)).toEqual(['committed', 'committed'])
  })

  test('a step that terminates marks the module for good', async () => {
    const { store } = await fresh()
    const fence = await start(store, 'a')
    await commit(store, step(fence, 1, { terminates: true }), step(fence, 2))
    expect((await runtimeOf(store, 'a')).terminated).toBe(true)
    expect(await statusesOf(store)).toEqual({ a: 'active' })
  })

  test('a commit of no steps has no outcomes', async () => {
    const { store } = await fresh()
    expect(await store.commit([])).toEqual([])
  })
}
