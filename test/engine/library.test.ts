import { setTimeout as sleep } from 'node:timers/promises'
import { expect } from 'vitest'
import { openWatershed } from '../../dist/index.js'
import { COPY } from './jobs.js'
import { collect, numbered, range, test } from './kit.js'

test('awkward records come back as they went in, through the store and a module', async ({ lab }) => {
  const records = [
    { text: 'a\u0000b', lone: '\ud800', pair: '😀', 'name\u0000\udc00': ['\udfff\u0000'] },
    JSON.parse('{ "__proto__": { "polluted": true }, "constructor": 1, "inner": { "__proto__": null } }'),
    { zero: -0, none: Number.NaN, big: -(2n ** 80n), at: new Date(-1), bytes: new Uint8Array([0, 255]) },
    {},
  ]
  await lab.run(COPY, { in: records })
  const out = await lab.read('out')
  expect(out.map(Object.entries)).toEqual(records.map(Object.entries))
  expect(Object.keys(out[1]!.inner)).toEqual(['__proto__'])
})

test('write gives offsets, takes any iterable, and repeats nothing under one idempotency key', async ({ lab, ws }) => {
  async function* slowly() {
    yield* numbered(2, 2)
  }
  expect(await ws.write('in', new Set(numbered(2)))).toEqual({ offset: 0, count: 2, repeated: false })
  expect(await ws.write('in', slowly(), { idempotencyKey: 'once' })).toEqual({ offset: 2, count: 2, repeated: false })
  expect(await ws.write('in', numbered(9), { idempotencyKey: 'once' })).toEqual({ offset: 2, count: 2, repeated: true })
  expect(await ws.write('in', [])).toMatchObject({ count: 0 })
  expect(await lab.column('in')).toEqual(range(4))
})

test('writes that are not awaited are stored in the order of their calls', async ({ lab, ws }) => {
  await Promise.all(range(20).map((n) => ws.write('in', [{ n }])))
  expect(await lab.column('in')).toEqual(range(20))
})

test('a write of many batches is stored whole or not at all', async ({ lab, ws }) => {
  const large = range(12).map((n) => ({ n, text: `${n}`.padEnd(1 << 20) }))
  await expect(ws.write('in', [...large, { list: [undefined] }])).rejects.toThrow(
    /record 13.*record\.list\[0\] is undefined/,
  )
  expect(await ws.write('in', large)).toMatchObject({ offset: 0, count: 12 })
  expect(await lab.column('in')).toEqual(range(12))
})

test('read takes a filter, last, limit and from, alone or together', async ({ lab, ws }) => {
  for (const first of [0, 5000, 10_000]) await ws.write('in', numbered(5000, first))
  await sleep(5)
  const from = new Date()
  await ws.write('in', numbered(10, 15_000))
  const read = async (options: object) => (await lab.read('in', options)).map(({ n }) => n)
  const filter = { n: { $mod: [4000, 1] } }
  expect(await read({ filter })).toEqual([1, 4001, 8001, 12_001])
  expect(await read({ limit: 2 })).toEqual([0, 1])
  expect(await read({ last: 12 })).toEqual(range(12, 14_998))
  expect(await read({ filter, last: 3, limit: 2 })).toEqual([4001, 8001])
  expect(await read({ filter, last: 99 })).toHaveLength(4)
  expect(await read({ from, last: 99 })).toEqual(range(10, 15_000))
  expect(await read({ from: '1h', limit: 1 })).toEqual([0])
  for (const empty of [{ from: 'now' }, { last: 0 }, { limit: 0 }, { filter: { n: -1 } }])
    expect(await read(empty)).toEqual([])
  expect(await lab.read('in', { filter: { n: 5001 }, meta: true })).toEqual([
    { offset: 5001, time: null, storedAt: expect.any(Date), producer: null, record: { n: 5001 } },
  ])
})

test('follow goes from history to what others write, until its limit, its signal or close', async ({ lab, ws }) => {
  await ws.write('in', numbered(3))
  const follower = await lab.open()
  const abort = new AbortController()
  const limited = collect(follower.read('in', { follow: true, last: 1, limit: 3, filter: { n: { $ne: 3 } } }))
  const fresh = follower.read('in', { follow: true, from: 'now', limit: 1 })
  const unborn = collect(follower.read('later', { follow: true, limit: 1 }))
  const aborted = collect(follower.read('quiet', { follow: true, signal: abort.signal }))
  const closed = collect(follower.read('quiet', { follow: true }))
  await follower.status()
  for (const record of numbered(4, 3)) await ws.write('in', [record])
  await ws.write('later', numbered(1))
  expect(await limited).toEqual([{ n: 2 }, { n: 4 }, { n: 5 }])
  expect(await collect(fresh)).toEqual([{ n: 3 }])
  expect(await unborn).toEqual([{ n: 0 }])
  abort.abort()
  expect(await aborted).toEqual([])
  await follower.close()
  expect(await closed).toEqual([])
})

test('a follower is told when a reset empties its stream, even if it has filled again since', async ({ lab, ws }) => {
  await lab.host(COPY)
  await lab.feed('in', numbered(2))
  const follower = ws.read('out', { follow: true, signal: AbortSignal.timeout(20_000) })[Symbol.asyncIterator]()
  await follower.next()
  await follower.next()
  await ws.reset('copy', { outputs: 'reset' })
  await lab.settle()
  await lab.feed('in', numbered(1, 2))
  await expect(follower.next()).rejects.toThrow('emptied by a reset')
})

test('a wrong call is refused with the way out', async ({ lab, ws }) => {
  await ws.write('words', [{}])
  await expect(lab.read('word')).rejects.toThrow('There is no stream "word". Did you mean "words"?')
  await expect(lab.read('words', { filter: { $where: '1' } })).rejects.toThrow('$where')
  await expect(lab.read('words', { limt: 1 } as never)).rejects.toThrow('Did you mean "limit"?')
  await expect(lab.read('words', { last: -1 })).rejects.toThrow('a whole number from 0')
  await expect(ws.write('words', { n: 1 } as never)).rejects.toThrow('Put a single one in an array')
  await expect(ws.write('words', [1 as never])).rejects.toThrow('must be a plain object')
  await expect(ws.write('two words', [{}])).rejects.toThrow('for "stream"')
  await expect(openWatershed({ store: lab.path('absent'), create: false })).rejects.toThrow('absent')
})

test('close lets the writes under way commit, and refuses later calls', async ({ lab }) => {
  const other = await lab.open()
  const write = other.write('in', numbered(3))
  await other.close()
  expect(await write).toMatchObject({ count: 3 })
  for (const call of [
    other.write('in', [{}]),
    other.status(),
    other.startHost(),
    other.wait(),
    collect(other.read('in')),
  ]) {
    await expect(call).rejects.toThrow('has been closed')
  }
})

test('a program that closes the library exits by itself, and was given no signal handlers', async ({ lab }) => {
  lab.modules(COPY.replace('process(', 'open() { setInterval(() => {}, 1000) }, process('))
  const program = lab.program(`
    await ws.add('modules.ts')
    await ws.startHost()
    const following = (async () => { for await (const _ of ws.read('out', { follow: true })); })()
    await ws.write('in', [{ n: 1 }])
    await ws.wait()
    console.log('handlers', process.listenerCount('SIGINT') + process.listenerCount('SIGTERM'))
    await ws.close()
    await following`)
  expect({ status: await program.ended, output: program.output() }).toEqual({ status: 0, output: 'handlers 0\n' })
  expect(await lab.column('out')).toEqual([1])
})
