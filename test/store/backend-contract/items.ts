import { expect, test } from 'vitest'
import type { Fresh } from './contract.js'
import { all, bytesOn, dropAll, item, PLACE_MAX, placesOn, put } from './samples.js'

export function itemsContract(fresh: Fresh): void {
  test('a list gives the first labels of a range, in order, across gaps', async () => {
    const { backend, open } = await fresh()
    const places = [0, 2, 9, 10, 256, 2 ** 31, 2 ** 32 + 1, PLACE_MAX - 1]
    const labels = places.map((place) => ({ place, note: `"é😀\u0001,{${place}\\`, size: 1, records: place % 1000 }))
    const items = labels.map((label) => ({ ...item('s', 0), ...label })).reverse()
    await put(backend, { items: [...items.slice(0, 4), item('s2', 1), item('S', 1)] })
    await put(backend, { items: items.slice(4) })

    const other = await open()
    expect(await other.list(all('s'), 100)).toEqual(labels)
    expect(await other.list(all('s'), 3)).toEqual(labels.slice(0, 3))
    expect(await other.list({ shelf: 's', from: 2, to: 256 }, 100)).toEqual(labels.slice(1, 4))
    expect(await other.list({ shelf: 's', from: 11, to: PLACE_MAX }, 2)).toEqual(labels.slice(4, 6))
    expect(await other.list({ shelf: 's', from: 2, to: 2 }, 100)).toEqual([])
    expect(await other.list(all('unknown'), 100)).toEqual([])
    const last = await other.read({ shelf: 's', from: 2 ** 32 + 2, to: PLACE_MAX }, 1 << 20)
    expect(last.map(({ bytes, ...label }) => label)).toEqual(labels.slice(-1))
    expect(await other.read({ shelf: 's', from: 3, to: 9 }, 1 << 20)).toEqual([])
  })

  test('a read stops once it has enough, counting 512 bytes for each item, but gives one', async () => {
    const { backend } = await fresh()
    await put(backend, { items: [0, 1, 2, 3, 4, 5].map((place) => item('s', place, new Uint8Array(488))) })
    for (const [bytesMax, countMax] of [
      [0, 1],
      [1, 1],
      [1000, 1],
      [1001, 2],
      [3000, 3],
      [1 << 30, 4],
    ] as const) {
      const places = (await backend.read({ shelf: 's', from: 1, to: 5 }, bytesMax)).map(({ place }) => place)
      expect(places).toEqual([1, 2, 3, 4].slice(0, Math.min(Math.max(places.length, 1), countMax)))
    }
  })

  test("bytes come back exactly, in buffers of their own, and those passed in stay the caller's", async () => {
    const { backend } = await fresh()
    const source = Uint8Array.from({ length: 100_000 }, (_, index) => index % 256)
    const bodies = [
      new Uint8Array(0),
      source.subarray(0, 256),
      source.subarray(7, 60_007),
      Buffer.from('pooled'),
      source,
    ]
    const before = bodies.map((body) => Buffer.from(body).toString('hex'))
    await put(backend, { items: bodies.map((body, place) => item('s', place, body)) })
    expect(bodies.map((body) => Buffer.from(body).toString('hex'))).toEqual(before)
    source.fill(1)

    const found = await bytesOn(backend, 's')
    expect(found.map((bytes) => Buffer.from(bytes).toString('hex'))).toEqual(before)
    for (const bytes of found) expect([bytes.byteOffset, bytes.buffer.byteLength]).toEqual([0, bytes.length])
    for (const bytes of found) bytes.fill(2)
    expect((await bytesOn(backend, 's')).map((bytes) => Buffer.from(bytes).toString('hex'))).toEqual(before)
  })

  test('a drop takes its ranges and no more, however many items they hold', async () => {
    const { backend } = await fresh()
    const many = Array.from({ length: 5000 }, (_, place) => item('many', place))
    await put(backend, { items: [...many, ...[0, 1, 2, 3].map((place) => item('few', place)), item('few2', 1)] })
    const spans = [
      { shelf: 'many', from: 0, to: 4998 },
      { shelf: 'few', from: 1, to: 3 },
      { shelf: 'unknown', from: 0, to: 9 },
    ]
    await dropAll(backend, spans)
    await dropAll(backend, spans)
    await dropAll(backend, [])
    expect(await placesOn(backend, 'many')).toEqual([4998, 4999])
    expect(await placesOn(backend, 'few')).toEqual([0, 3])
    expect(await placesOn(backend, 'few2')).toEqual([1])
    expect((await backend.look(0)).revision).toBe(1)
  })

  test('a prefix is plain text, and takes only the shelves that start with it', async () => {
    const { backend } = await fresh()
    const prefixes = ['m/1/', 'a_c/', 'p%/', 'x.z/', '(q|r)*[/', 'b\\/']
    const dropped = prefixes.flatMap((prefix) => [prefix, `${prefix}s`, `${prefix}~/deep`])
    const kept = ['m/1', 'm/10', 'm/10/s', 'm/1.', 'm/', 'M/1/s', 'n/m/1/s', 'abc/s', 'pp/s', 'xyz/s', 'q/s', 'b/s']
    await put(backend, { items: [...dropped, ...kept].flatMap((shelf) => [item(shelf, 0), item(shelf, 2 ** 40)]) })
    await dropAll(
      backend,
      prefixes.map((prefix) => ({ prefix })),
    )

    const left = async (shelf: string) => [shelf, (await placesOn(backend, shelf)).length]
    expect(await Promise.all(dropped.map(left))).toEqual(dropped.map((shelf) => [shelf, 0]))
    expect(await Promise.all(kept.map(left))).toEqual(kept.map((shelf) => [shelf, 2]))
  })

  test('shards, where there are any, hold all the records of a range between them', async () => {
    const { backend } = await fresh()
    await put(backend, { items: [0, 1, 2, 3].map((place) => ({ ...item('s', place), records: 10 ** place })) })
    const shards = await backend.shards?.([{ shelf: 's', from: 1, to: 3 }, all('unknown')])
    const totals = shards?.map((counts) => Object.values(counts).reduce((sum, count) => sum + count, 0))
    expect([undefined, [110, 0]]).toContainEqual(totals)
  })
}
