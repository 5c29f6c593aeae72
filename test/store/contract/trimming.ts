import { setTimeout as delay } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { BEGINNING } from '../../../dist/model/log.js'
import type { CatalogChange } from '../../../dist/store/store.js'
import { change, commit, contentsOf, headOf, start, tidy, trim, write } from './actions.js'
import type { Fresh } from './contract.js'
import { inputSpec, moduleSpec, progress, records, step } from './samples.js'

export function trimmingContract(fresh: Fresh): void {
  test('old entries go, and the rest keep their numbers', async () => {
    const { store } = await fresh()
    await write(store, 'out', ['ab', 'cde', 'f'])
    expect(await trim(store, 2)).toBe(false)
    await write(store, 'out', ['gh'])
    expect(await headOf(store)).toMatchObject({ firstSeq: 2, firstOffset: 5, seq: 4, offset: 8, bytes: 3 })
    expect(await contentsOf(store)).toEqual(['f', 'gh'])
    await expect(store.read('out', 1, 1e9)).rejects.toThrow('deleted the stream "out" before offset 5')
  })

  test('a stream that loses every entry keeps its end and its watermark', async () => {
    const { store } = await fresh()
    const fence = await start(store, 'a')
    await commit(store, step(fence, 1, { appends: [records('x')], progress: progress({ watermark: 7 }) }))
    await store.end('out', 2)
    const before = await headOf(store)
    await trim(store, 99)
    await store.end('out', 3)
    expect(await headOf(store)).toEqual({ ...before, firstSeq: 3, firstOffset: 1, bytes: 0 })
    await write(store, 'out', ['y'])
    expect(await store.read('out', 3, 1)).toMatchObject([{ seq: 3, offset: 1, watermark: 7 }])
  })

  test('nothing is trimmed on the strength of an old catalog', async () => {
    const { store } = await fresh()
    await write(store, 'out', ['x'])
    await change(store, { modules: [moduleSpec('newcomer', { inputs: [inputSpec('out')], outputs: [] })] })
    expect([await store.trim('out', 1, 0), await contentsOf(store)]).toEqual([false, ['x']])
  })

  test('one call trims only so much, and says that there is more', async () => {
    const { store } = await fresh()
    await write(store, 'out', Array(2100).fill('x'))
    expect(await trim(store, 2100)).toBe(true)
    expect((await headOf(store)).firstSeq).toBeLessThan(2100)
    while (await trim(store, 2100));
    expect((await headOf(store)).firstSeq).toBe(2100)
  })

  test('a new or reset input may not start in what was trimmed', async () => {
    const { store } = await fresh()
    const reader = (name: string, seq = 0) =>
      moduleSpec(name, { inputs: [inputSpec('out', { start: { ...BEGINNING, seq } })], outputs: [] })
    const attempt = async (fields: Partial<CatalogChange>) =>
      store.changeCatalog({ version: (await store.view()).catalog.version, ...fields })
    await change(store, { modules: [reader('old')] })
    await write(store, 'out', ['x', 'y'])
    await trim(store, 1)
    expect(await attempt({ modules: [reader('new')] })).toBe(false)
    expect(await attempt({ modules: [reader('old')], reset: ['old'] })).toBe(false)
    expect(await attempt({ modules: [reader('old'), reader('new', 1)] })).toBe(true)
    expect(await attempt({ modules: [reader('old')], reset: ['old'], clear: ['out'] })).toBe(true)
    expect(await headOf(store)).toMatchObject({ firstSeq: 0, firstOffset: 0, seq: 0 })
  })

  test('a place that reaches back to a trimmed record is located at 0', async () => {
    const { store } = await fresh()
    await write(store, 'out', ['ab'])
    await delay(3)
    await store.end('out', 1)
    await write(store, 'out', ['c'])
    const { storedAt } = (await store.read('out', 0, 1))[0]!
    await trim(store, 2)
    const places = [{ offset: 1 }, { offset: 2 }, { storedAt }, { storedAt: storedAt + 1 }]
    expect(await Promise.all(places.map((place) => store.locate('out', place)))).toEqual([0, 2, 0, 2])
  })

  test('the last so many bytes are located, also after a trim', async () => {
    const { store } = await fresh()
    await write(store, 'out', ['gone', 'ab'])
    await trim(store, 1)
    await write(store, 'out', ['cde', 'f'])
    const found = [0, 1, 2, 4, 5, 99].map((lastBytes) => store.locate('out', { lastBytes }))
    expect(await Promise.all(found)).toEqual([4, 3, 2, 2, 1, 1])
  })

  test('an idempotency key outlasts its records, until it is old enough to be forgotten', async () => {
    const { store } = await fresh()
    const repeats = async (stream: string) => (await write(store, stream, ['x'], 'key')).repeated
    const { now } = await store.view()
    await repeats('out')
    await trim(store, 1)
    await tidy(store, { storedBefore: now })
    expect(await repeats('out')).toBe(true)
    await tidy(store, { storedBefore: now + 600_000 })
    expect(await repeats('out')).toBe(false)
  })
}
