import { expect } from 'vitest'
import { range, test } from './kit.js'

const recordAt = (n: number) => ({ n, name: `record-${n}`, ...(n % 3 === 0 ? { tags: [n % 7] } : {}) })

test('a read fetches only the batches that may hold a match, and misses none', async ({ lab, ws }) => {
  const all = range(40_000).map(recordAt)
  // Every fifth write is too small to have an outline.
  for (let first = 0, write = 1; first < all.length; write++) {
    const count = write % 5 === 0 ? 3 : 1000
    await ws.write('in', all.slice(first, first + count))
    first += count
  }
  let fetched = 0
  const reader = await lab.open((real) => ({
    async read(...args) {
      const entries = await real.read(...args)
      for (const { count } of entries) fetched += count
      return entries
    },
  }))
  const read = async (options: object): Promise<unknown[]> => {
    const found = []
    for await (const record of reader.read('in', options)) found.push(record)
    return found
  }
  const filter = { $or: [{ n: { $gte: 3990, $lt: 4010 } }, { n: 30_000 }] }
  const matches = [...all.slice(3990, 4010), all[30_000]]
  expect(await read({ filter })).toEqual(matches)
  expect(fetched).toBeLessThan(3100)
  expect(await read({ filter, last: 3 })).toEqual(matches.slice(-3))
  expect(await read({ filter: { tags: 5, n: { $lt: 9000 } } })).toEqual(
    all.filter(({ n, tags }) => n < 9000 && tags?.[0] === 5),
  )
})

test('records outlive the pages that were read ahead and freed', async ({ ws }) => {
  const all = range(12).map((n) => ({ n, text: String(n).repeat(300_000), bytes: new Uint8Array(500_000).fill(n) }))
  for (const record of all) await ws.write('in', [record])
  const found = []
  for await (const record of ws.read('in')) found.push(record)
  expect(found.map(({ n, text, bytes }) => [n, text === all[n]!.text, Buffer.compare(bytes, all[n]!.bytes)])).toEqual(
    range(12).map((n) => [n, true, 0]),
  )
})
