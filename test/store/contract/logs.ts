import { setTimeout as delay } from 'node:timers/promises'
import { expect, test } from 'vitest'
import type { Entry } from '../../../dist/model/log.js'
import { LedgerStore } from '../../../dist/store/ledger/ledger-store.js'
import { contentsOf, headOf, write } from './actions.js'
import type { Fresh } from './contract.js'
import { bytes, textOf } from './samples.js'

export function logsContract(fresh: Fresh): void {
  test('entries are numbered without gaps, and the head follows them', async () => {
    const { store } = await fresh()
    expect(await write(store, 'out', ['ab', 'cde'])).toEqual({ offset: 0, count: 5, repeated: false })
    await store.end('out', 2)
    expect(await write(store, 'out', ['f'])).toEqual({ offset: 5, count: 1, repeated: false })
    const entries = await store.read('out', 0, 1e9)
    expect(entries.map(({ seq, offset, count, kind }) => [seq, offset, count, kind])).toEqual([
      [0, 0, 2, 'records'],
      [1, 2, 3, 'records'],
      [2, 5, 0, 'end'],
      [3, 5, 1, 'records'],
    ])
    expect(await headOf(store)).toEqual({
      stream: 'out',
      seq: 4,
      offset: 6,
      firstSeq: 0,
      firstOffset: 0,
      outside: null,
      bytes: 6,
      ended: false,
      storedAt: entries[3]!.storedAt,
      watermark: null,
      producers: [],
    })
  })

  test("entries are stamped on the store's clock", async () => {
    const { store } = await fresh()
    const before = (await store.view()).now
    await write(store, 'out', ['x'])
    const { storedAt } = (await store.read('out', 0, 1))[0]!
    expect(storedAt).toBeGreaterThanOrEqual(before)
    expect(storedAt).toBeLessThanOrEqual((await store.view()).now)
  })

  test('offsets go past 32 bits', async () => {
    const { store } = await fresh()
    await store.write({ writer: 'w', stream: 'out', batches: [{ count: 2 ** 40, batch: bytes('many') }] })
    expect((await write(store, 'out', ['x'])).offset).toBe(2 ** 40)
    expect(await store.locate('out', { offset: 2 ** 40 })).toBe(1)
  })

  test.each([
    [0, 1],
    [513, 1],
    [514, 2],
    [513 * 70, 70],
    [1e9, 90],
  ])('a read of up to %i bytes gives %i entries that weigh 513', async (bytesMax, count) => {
    const { store } = await fresh()
    await write(store, 'out', Array(100).fill('x'))
    expect((await store.read('out', 10, bytesMax)).map(({ seq }) => seq)).toEqual(
      Array.from({ length: count }, (_, index) => 10 + index),
    )
  })

  test("labels give entries without their bytes, and each batch's outline, staged or not", async () => {
    const { store, openBackend } = await fresh()
    const writer = new LedgerStore(await openBackend(), undefined, (batch) =>
      batch.length > 1 ? [textOf(batch), '\0\ud800'] : undefined,
    )
    await write(writer, 'out', ['a', 'bc'])
    await writer.stage({ writer: 'w' }, 0, bytes('def'))
    await writer.write({ writer: 'w', stream: 'out', batches: [{ count: 3, batch: 0 }] })
    await writer.end('out', 3)
    const outlines = [undefined, ['bc', '\0\ud800'], ['def', '\0\ud800'], undefined]
    const labels = (await store.read('out', 0, 1e9)).map(({ bytes, ...envelope }) => ({
      ...envelope,
      size: bytes.length,
      outline: outlines[envelope.seq],
    }))
    expect(await store.labels('out', 0, 9)).toEqual(labels)
    expect(await store.labels('out', 1, 2, 0)).toEqual(labels.slice(1, 3))
    expect([
      await store.labels('out', 4, 9),
      await store.labels('out', 0, 9, 1),
      await store.labels('no', 0, 9),
    ]).toEqual([[], [], []])
  })

  test('there is nothing to read at the head or in an unknown stream', async () => {
    const { store } = await fresh()
    await write(store, 'out', ['x'])
    expect([await store.read('out', 1, 1e9), await store.read('unknown', 0, 1e9)]).toEqual([[], []])
    expect(await store.locate('unknown', { offset: 3 })).toBe(0)
    expect((await store.view()).heads).toHaveLength(1)
  })

  test('an offset is located in the entry that holds it, past entries that hold none', async () => {
    const { store } = await fresh()
    await store.end('out', 0)
    await write(store, 'out', ['ab'])
    await store.end('out', 2)
    await write(store, 'out', ['c', 'de'])
    await store.end('out', 5)
    expect(await Promise.all([0, 1, 2, 3, 4, 5, 99].map((offset) => store.locate('out', { offset })))).toEqual([
      1, 1, 3, 4, 4, 6, 6,
    ])
  })

  test('a time is located at the first entry stored at or after it', async () => {
    const { store } = await fresh()
    for (let round = 0; round < 5; round++) {
      await write(store, 'out', ['a', 'b', 'c'])
      await delay(3)
    }
    const times = (await store.read('out', 0, 1e9)).map(({ storedAt }) => storedAt)
    for (const storedAt of [0, ...times.flatMap((time) => [time - 1, time, time + 1])]) {
      expect(await store.locate('out', { storedAt })).toBe(times.filter((time) => time < storedAt).length)
    }
  })

  test('a second write to a stream with the same key appends nothing', async () => {
    const { store } = await fresh()
    await write(store, 'out', ['a'])
    await write(store, 'out', ['bc'], 'key')
    expect(await write(store, 'out', ['other'], 'key')).toEqual({ offset: 1, count: 2, repeated: true })
    expect((await write(store, 'elsewhere', ['x'], 'key')).repeated).toBe(false)
    expect(await contentsOf(store)).toEqual(['a', 'bc'])
  })

  test('an end is appended only at the head, and never after another', async () => {
    const { store } = await fresh()
    await write(store, 'out', ['a'])
    await store.end('out', 0)
    await store.end('out', 2)
    expect(await contentsOf(store)).toEqual(['a'])
    await store.end('out', 1)
    await store.end('out', 2)
    expect(await contentsOf(store)).toEqual(['a', '<end>'])
    expect((await headOf(store)).ended).toBe(true)
  })

  test('a reader skips nothing while several store objects write', async () => {
    const { store, open } = await fresh()
    const writers = [await open(), await open(), await open()]
    const texts = writers.map((_, writer) => Array.from({ length: 20 }, (_, index) => `${writer}:${index}`))
    const writes = writers.flatMap((writer, index) => texts[index]!.map((text) => write(writer, 'out', [text])))
    const seen: Entry[] = []
    while (seen.length < writes.length) seen.push(...(await store.read('out', (seen.at(-1)?.seq ?? -1) + 1, 2000)))
    await Promise.all(writes)

    expect(seen.map(({ seq }) => seq)).toEqual([...seen.keys()])
    expect(seen.slice(1).map(({ offset }) => offset)).toEqual(
      seen.slice(0, -1).map(({ offset, count }) => offset + count),
    )
    const read = seen.map((entry) => textOf(entry.bytes))
    expect(writers.map((_, writer) => read.filter((text) => text.startsWith(`${writer}:`)))).toEqual(texts)
  })
}
