import { expect, test } from 'vitest'
import type { OutsideWrite } from '../../../dist/store/store.js'
import { claim, commit, contentsOf, headOf, start, startTwo, write } from './actions.js'
import type { Fresh } from './contract.js'
import { bytes, records, step } from './samples.js'

function publish(writer: string, ...chunks: number[]): OutsideWrite {
  return { writer, stream: 'out', batches: chunks.map((batch) => ({ count: 1, batch })) }
}

export function stagingContract(fresh: Fresh): void {
  test('a chunk is unseen until a write names it, in the order of that write', async () => {
    const { store } = await fresh()
    await store.stage({ writer: 'w' }, 0, bytes('zero'))
    await store.stage({ writer: 'w' }, 1, bytes('one'))
    await store.stage({ writer: 'other' }, 0, bytes('theirs'))
    expect(await contentsOf(store)).toEqual([])
    await store.write({
      writer: 'w',
      stream: 'out',
      batches: [1, bytes('inline'), 0].map((batch) => ({ count: 1, batch })),
    })
    await store.write(publish('other', 0))
    expect(await contentsOf(store)).toEqual(['one', 'inline', 'zero', 'theirs'])
    expect((await headOf(store)).bytes).toBe(19)
  })

  test('a chunk may be staged again', async () => {
    const { store } = await fresh()
    await store.stage({ writer: 'w' }, 0, bytes('first'))
    await store.stage({ writer: 'w' }, 0, bytes('second'))
    await store.write(publish('w', 0))
    expect(await contentsOf(store)).toEqual(['second'])
  })

  test('a write drops the chunks that it does not name', async () => {
    const { store } = await fresh()
    await store.stage({ writer: 'w' }, 0, bytes('named'))
    await store.stage({ writer: 'w' }, 1, bytes('unnamed'))
    await store.write(publish('w', 0))
    await expect(store.write(publish('w', 1))).rejects.toThrow('not staged')
  })

  test('a write of no batches only drops chunks, and leaves its key unused', async () => {
    const { store } = await fresh()
    await store.stage({ writer: 'w' }, 0, bytes('x'))
    expect(await store.write({ ...publish('w'), idempotencyKey: 'key' })).toEqual({
      offset: 0,
      count: 0,
      repeated: false,
    })
    expect((await store.view()).heads).toMatchObject([{ stream: 'out', seq: 0 }])
    await expect(store.write(publish('w', 0))).rejects.toThrow('not staged')
    expect((await write(store, 'out', ['y'], 'key')).repeated).toBe(false)
  })

  test('each instance has chunks of its own, which its next step names or drops', async () => {
    const { store } = await fresh()
    const [first, second] = await startTwo(store, 'a')
    await store.stage(first, 0, bytes('first'))
    await store.stage(second, 0, bytes('second'))
    await store.write(publish('a'))
    await store.stage(first, 1, bytes('unnamed'))
    expect(await contentsOf(store)).toEqual([])
    const last = step(first, 1, { appends: [records(0)] })
    expect(await commit(store, step(second, 1, { appends: [records(0)] }), last, last)).toEqual([
      'committed',
      'committed',
      'repeated',
    ])
    expect(await contentsOf(store)).toEqual(['second', 'first'])
    await expect(commit(store, step(first, 2, { appends: [records(1)] }))).rejects.toThrow('not staged')
  })

  test('a chunk that is staged while a step commits belongs to the next step', async () => {
    const { store } = await fresh()
    const fence = await start(store, 'a')
    await Promise.all(
      ['one', 'two', 'three'].flatMap((text, index) => [
        store.stage(fence, 0, bytes(text)),
        commit(store, step(fence, index + 1, { appends: [records(0)] })),
      ]),
    )
    expect(await contentsOf(store)).toEqual(['one', 'two', 'three'])
  })

  test('a new claim drops the chunks of the old one', async () => {
    const { store } = await fresh()
    const old = await start(store, 'a')
    await store.stage(old, 0, bytes('old'))
    const { epoch } = await claim(store, 'a')
    await expect(commit(store, step({ ...old, epoch }, 1, { appends: [records(0)] }))).rejects.toThrow('not staged')
  })

  test("a stalled instance cannot replace its successor's chunk", async () => {
    const { store } = await fresh()
    const old = await start(store, 'a')
    const fence = { ...old, epoch: (await claim(store, 'a')).epoch }
    await store.stage(fence, 0, bytes('new'))
    await store.stage(old, 0, bytes('old'))
    await commit(store, step(fence, 1, { appends: [records(0)] }))
    expect(await contentsOf(store)).toEqual(['new'])
  })
}
