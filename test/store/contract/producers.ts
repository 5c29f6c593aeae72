import { expect, test } from 'vitest'
import type { Step } from '../../../dist/model/step.js'
import { change, commit, contentsOf, headOf, start, startTwo, statusesOf, write } from './actions.js'
import type { Fresh } from './contract.js'
import { moduleSpec, progress, records, step } from './samples.js'

function atMark(endMark: number): Partial<Step> {
  return { progress: progress({ endMark, status: 'ended' }) }
}

function atWatermark(watermark: number): Partial<Step> {
  return { progress: progress({ watermark }) }
}

export function producersContract(fresh: Fresh): void {
  test("a module ends when the lowest mark of its instances rises, after that step's appends", async () => {
    const { store } = await fresh()
    const [first, second] = await startTwo(store, 'a')
    await commit(store, step(first, 1, atMark(1)))
    expect(await statusesOf(store)).toEqual({ a: 'active' })
    const [outcome] = await store.commit([step(second, 1, { ...atMark(1), appends: [records('x')] })])
    expect(outcome).toMatchObject({
      entries: [
        { kind: 'records' },
        { stream: 'a.dead', kind: 'end' },
        { stream: 'out', kind: 'end', seq: 1, offset: 1 },
      ],
    })
    expect(await statusesOf(store)).toEqual({ a: 'ended' })
  })

  test('each mark is passed on once, and an active step goes on after an end', async () => {
    const { store } = await fresh()
    const fence = await start(store, 'a')
    await commit(store, step(fence, 1, atMark(1)), step(fence, 2, atMark(1)))
    expect(await statusesOf(store)).toEqual({ a: 'ended' })
    await commit(store, step(fence, 3, { progress: progress({ endMark: 1 }), appends: [records('x')] }))
    expect([await statusesOf(store), await contentsOf(store)]).toEqual([{ a: 'active' }, ['<end>', 'x']])
    await commit(store, step(fence, 4, atMark(2)))
    expect([await contentsOf(store), await contentsOf(store, 'a.dead')]).toEqual([['<end>', 'x', '<end>'], ['<end>']])
  })

  test('a module ends when the last of its instances has finished', async () => {
    const { store } = await fresh()
    const [first, second] = await startTwo(store, 'a')
    const finished = { progress: progress({ finished: true }) }
    await commit(store, step(first, 1, finished))
    expect(await contentsOf(store)).toEqual([])
    await commit(store, step(second, 1, finished))
    expect(await contentsOf(store)).toEqual(['<end>'])
  })

  test('a stream ends when all its producers have', async () => {
    const { store } = await fresh()
    const [a, b] = [await start(store, 'a'), await start(store, 'b')]
    await commit(store, step(a, 1, atMark(1)))
    expect([await contentsOf(store), await contentsOf(store, 'a.dead')]).toEqual([[], ['<end>']])
    await commit(store, step(b, 1, atMark(1)))
    expect(await contentsOf(store)).toEqual(['<end>'])
  })

  test.each([
    ['is removed', { remove: ['b'] }, ['<end>']],
    ['stops writing it', { modules: [moduleSpec('b', { outputs: [] })] }, ['<end>']],
    ['is removed as another is added', { remove: ['b'], modules: [moduleSpec('c')] }, []],
    ['is removed with all the others', { remove: ['b', 'a'] }, ['<idle>']],
  ])('a stream whose last active producer %s ends only if ended ones remain', async (_, fields, contents) => {
    const { store } = await fresh()
    const a = await start(store, 'a')
    await start(store, 'b')
    await commit(store, step(a, 1, atMark(1)))
    await change(store, fields)
    expect(await contentsOf(store)).toEqual(contents)
  })

  test("a module's watermark is the lowest of its instances', and a stream's the lowest of its producers'", async () => {
    const { store } = await fresh()
    const [[a, second], b] = [await startTwo(store, 'a'), await start(store, 'b')]
    await commit(store, step(a, 1, atWatermark(30)), step(b, 1, atWatermark(50)))
    expect(await headOf(store)).toMatchObject({ watermark: null, producers: [{ watermark: null }, { watermark: 50 }] })
    await commit(store, step(second, 1, atWatermark(20.5)))
    expect(await headOf(store)).toMatchObject({ watermark: 20.5, producers: [{ watermark: 20.5 }, { watermark: 50 }] })
    await change(store, { remove: ['a'] })
    expect((await headOf(store)).watermark).toBe(50)
  })

  test("a watermark is stamped on the entries after its step's, and never goes back", async () => {
    const { store } = await fresh()
    const a = await start(store, 'a')
    const appends = [records('x')]
    await commit(store, step(a, 1, { ...atWatermark(10), appends }), step(a, 2, { ...atWatermark(5), appends }))
    await start(store, 'newcomer')
    await commit(store, step(a, 3, { ...atWatermark(20), appends }))
    await write(store, 'out', ['x'])
    expect(await contentsOf(store)).toEqual(['x', '<watermark>', 'x', 'x', 'x'])
    expect((await store.read('out', 0, 1e9)).map(({ watermark }) => watermark)).toEqual([null, 10, 10, 10, 10])
  })
}
