import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { defineModule, defineSink, defineSource, fileSink, fileSource } from '../../dist/index.js'
import { startTest, type TestRun } from '../../dist/testing/index.js'
import { click, count, NOON, perMinute, word } from './jobs.js'

async function start(...args: Parameters<typeof startTest>): Promise<TestRun> {
  const run = await startTest(...args)
  onTestFinished(() => run.close())
  return run
}

test('output, state and dead letters can be read between steps, across a rescale and a crash', async () => {
  const run = await start(count)
  await run.write('words', [word('a'), word('bad'), word('b')])
  expect(await run.state(count, 'a')).toEqual({ count: 1 })
  await run.scale(count, 4)
  await run.crash()
  await run.write('words', [word('a')])
  expect(await run.state('count')).toEqual([
    { key: 'a', state: { count: 2 } },
    { key: 'b', state: { count: 1 } },
  ])
  expect(await run.read('counts')).toHaveLength(3)
  expect(await run.dead(count)).toMatchObject([{ record: word('bad'), offset: 1 }])
  expect(await run.modules()).toMatchObject([{ instances: 4, lag: 0, dead: 1 }])
})

test('an upgrade migrates state, and dead letters can be driven again', async () => {
  const run = await start(count)
  await run.write('words', [word('a'), word('bad')])
  await run.add(
    defineModule({
      name: 'count',
      input: { stream: 'words', key: 'word' },
      output: 'counts',
      state: () => ({ seen: 0 }),
      version: 2,
      migrate: ({ count }) => ({ seen: count }),
      process: ({ word }, { state, emit }) => emit({ word, seen: ++state.seen }),
    }),
  )
  await run.write('words', [word('a')])
  expect(await run.redrive(count)).toEqual({ redriven: 1, skipped: 0 })
  expect((await run.read('counts')).slice(1)).toEqual([
    { word: 'a', seen: 2 },
    { word: 'bad', seen: 1 },
  ])
})

test('a window closes at an end of its input, after which its records are late', async () => {
  const run = await start(perMinute, { time: 'at' })
  await run.write('clicks', [click('a', 1)])
  await run.crash()
  expect(await run.read('rates')).toEqual([])
  await run.end('clicks')
  expect(await run.read('rates', { meta: true })).toMatchObject([{ time: new Date(NOON + 59_999) }])
  await run.write('clicks', [click('a', 2)])
  expect(await run.late(perMinute)).toEqual([click('a', 2)])
})

test("a wall timer fires at its very time on the test's clock, which only the module's code sees in Date", async () => {
  const realDate = Date
  const remind = defineModule({
    name: 'remind',
    input: { stream: 'in', key: 'id' },
    output: 'out',
    process: (_, { setTimer }) => setTimer(Date.now() + 7 * 86_400_000, { clock: 'wall' }),
    async onTimer(_, { emit }) {
      await sleep(1)
      emit({ at: new Date() })
    },
  })
  const run = await start(remind, { now: '2025-01-01' })
  await run.advance('1d')
  await run.write('in', [{ id: 1 }])
  await run.crash()
  await run.advance(7 * 86_400_000 - 1)
  expect(await run.read('out')).toEqual([])
  await run.advance(1)
  expect(await run.read('out')).toEqual([{ at: new Date('2025-01-09') }])
  expect(run.now).toBe(Date.UTC(2025, 0, 9))
  expect(Date).toBe(realDate)
})

test('a rate limit holds records back until the clock moves', async () => {
  const limited = defineModule({
    name: 'limited',
    input: 'in',
    output: 'out',
    rateLimit: { calls: 2, per: '1m' },
    process: (record, { emit }) => emit(record),
  })
  const run = await start(limited)
  await run.write('in', Array(7).fill({}))
  expect(await run.read('out')).toHaveLength(2)
  await run.advance('90s')
  expect(await run.read('out')).toHaveLength(4)
  await run.catchUp()
  expect(await run.read('out')).toHaveLength(7)
})

test('a crash before a commit gives a sink the same records under the same ids', async () => {
  const ids: string[] = []
  const sink = defineSink({ name: 'sink', input: 'in', write: (_, { idOf }) => void ids.push(idOf(0)) })
  const run = await start(sink)
  await run.crashBeforeCommit(sink)
  await run.write('in', [{}])
  expect(ids).toEqual([ids[0], ids[0]])
})

test('files are read and written, each record once, across a crash before a commit', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'watershed-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const [from, into] = [join(folder, 'in.ndjson'), join(folder, 'out.ndjson')]
  writeFileSync(from, '{"word":"a"}\n')
  const sink = fileSink({ name: 'save', input: 'counts', path: into })
  const run = await start([fileSource({ name: 'load', output: 'words', path: from }), count, sink])
  await run.crashBeforeCommit(sink)
  await run.write('words', [word('a')])
  await run.end()
  expect(readFileSync(into, 'utf8')).toBe('{"word":"a","count":1}\n{"word":"a","count":2}\n')
})

test('a source that never ends can be waited on, and goes idle with the clock', async () => {
  const live = defineSource({
    name: 'live',
    output: 'clicks',
    time: 'at',
    async *read({ signal }) {
      await sleep(20)
      yield { records: [click('a', 1)] }
      await new Promise((resolve) => signal.addEventListener('abort', resolve))
    },
  })
  const run = await start([live, perMinute], { now: NOON })
  await run.until(async () => (await run.read('clicks')).length > 0)
  await run.advance('2m')
  expect(await run.read('rates')).toMatchObject([{ clicks: 1, ended: false }])
})

test('a failure rejects one call, after which the module starts again as the clock moves', async () => {
  const events: string[] = []
  const sink = defineSink({
    name: 'sink',
    input: 'in',
    write() {
      if (events.push('write') === 1) throw new Error('The disk is full')
    },
    close: () => void events.push('close'),
  })
  const run = await startTest(sink)
  await expect(run.write('in', [{}])).rejects.toThrow(/Module "sink" failed.*The disk is full/s)
  await run.catchUp()
  await run.close()
  expect(events).toEqual(['write', 'close', 'write', 'close'])
  await expect(run.read('in')).rejects.toThrow('This test has been closed')
})

test('tests that run side by side each have their own clock', async () => {
  const stamp = defineModule({
    name: 'stamp',
    input: 'in',
    output: 'out',
    process: (_, { emit }) => sleep(5).then(() => emit({ at: Date.now() })),
  })
  const stamps = [1000, 2000].map(async (now) => {
    const run = await start(stamp, { now })
    await run.write('in', [{}])
    return run.read('out')
  })
  expect(await Promise.all(stamps)).toEqual([[{ at: 1000 }], [{ at: 2000 }]])
})

test('a call that is not awaited, and a misspelt module, are pointed out', async () => {
  const run = await start(count)
  const writing = run.write('words', [word('a')])
  await expect(run.end()).rejects.toThrow('"end" was called before "write" was done')
  await writing
  await expect(run.dead('cuont')).rejects.toThrow('Did you mean "count"?')
})
