import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test, vi } from 'vitest'
import { z } from 'zod'
import { defineModule, defineSource, defineStream, UsageError } from '../../dist/index.js'
import { advance, crash, runModule, to } from '../../dist/testing/index.js'
import { bought, click, count, NOON, perMinute, word } from './jobs.js'

const copy = { name: 'copy', input: 'in', output: 'out' } as const

test.each([1, 3])('counts survive a crash with %i instances', async (instances) => {
  const counts = await runModule(count, [word('a'), word('b'), crash(), word('a')], { instances })
  expect(counts).toHaveLength(3)
  expect(counts.at(-1)).toEqual({ word: 'a', count: 2 })
})

test('the instances that are asked for are run', async () => {
  const ranks = defineModule({ ...copy, process: (_, { rank, emit }) => emit({ rank }) })
  const output = await runModule(ranks, Array(256).fill({}), { instances: 3 })
  expect(new Set(output.map(({ rank }) => rank))).toEqual(new Set([0, 1, 2]))
})

test('the end closes the windows that the watermark has not', async () => {
  const clicks = [click('a', 1), click('a', 30), click('a', 70)]
  const first = { user: 'a', minute: 0, clicks: 2, ended: false }
  expect(await runModule(perMinute, clicks, { time: 'at' })).toEqual([
    first,
    { user: 'a', minute: 1, clicks: 1, ended: true },
  ])
  expect(await runModule(perMinute, clicks, { time: 'at', end: false })).toEqual([first])
})

test('moving the clock lets an idle input close its window', async () => {
  const options = { time: 'at', now: NOON + 1000, end: false }
  expect(await runModule(perMinute, [click('a', 1), advance('50s')], options)).toEqual([])
  expect(await runModule(perMinute, [click('a', 1), advance('2m')], options)).toMatchObject([{ clicks: 1 }])
})

test('late records can be asked for as the output', async () => {
  const clicks = [click('a', 100), click('a', 97), click('a', 90)]
  expect(await runModule(perMinute, clicks, { time: 'at', output: 'per-minute.late' })).toEqual([click('a', 90)])
  expect(await runModule(perMinute, clicks, { time: 'at', lateness: '1m', output: 'per-minute.late' })).toEqual([])
})

test('a join is given records for each side', async () => {
  const input = [to('clicks', click('a', 1), click('b', 2)), crash(), to('orders', click('a', 5))]
  expect(await runModule(bought, input, { time: 'at' })).toEqual([
    { user: 'a', bought: true },
    { user: 'b', bought: false },
  ])
})

test("a file's exports are wired together by their streams", async () => {
  const lines = defineSource({
    name: 'lines',
    output: 'words',
    args: { text: '' },
    async *read({ args }) {
      await sleep(5)
      yield { records: args.text.split(' ').map(word) }
    },
  })
  const counts = await runModule({ lines, count, NOON }, [], { args: { text: 'a a' }, instances: 2 })
  expect(counts).toEqual([1, 2].map((count) => ({ word: 'a', count })))
})

test('schemas apply, slow ones too, and event time is added to a stream that has one', async () => {
  const input = defineStream({ name: 'in', schema: z.object({ at: z.coerce.date() }), retain: 'until-read', maxLag: 1 })
  const output = defineStream({ name: 'out', schema: z.object({ time: z.number() }).refine(() => sleep(5, true)) })
  const timed = defineModule({ name: 'timed', input, output, process: (_, ctx) => ctx.emit({ time: ctx.meta.time! }) })
  const records = [{ at: '2025-01-01T12:00Z' }, { at: NOON + 1 }, advance('1h')]
  expect(await runModule(timed, records, { time: 'at' })).toEqual([{ time: NOON }, { time: NOON + 1 }])
  await expect(runModule(timed, [{ at: 'never' }])).rejects.toThrow('was refused at record 1')
})

test('retries and rate limits of hours take no real time', async () => {
  let failures = 0
  const slow = defineModule({
    ...copy,
    retries: 20,
    rateLimit: { calls: 1, per: '1h' },
    async process(_, { emit }) {
      if (failures++ < 20) throw new Error('The service is down')
      emit({ hour: Math.round((Date.now() - NOON) / 3_600_000) })
    },
  })
  expect(await runModule(slow, [{}, {}], { now: NOON })).toEqual([{ hour: 20 }, { hour: 21 }])
})

test('code that really waits is waited for, and times out only if it overstays its own timeout', async () => {
  const waits = (timeout: string, wait: () => Promise<unknown>) =>
    defineModule({ ...copy, timeout, process: (record, { emit }) => wait().then(() => emit(record)) })
  const patient = waits('1m', () => sleep(30))
  expect(await runModule(patient, [{ n: 1 }])).toEqual([{ n: 1 }])
  const hung = waits('20ms', () => new Promise(() => {}))
  expect(await runModule(hung, [{}], { output: 'copy.dead' })).toMatchObject([{ error: { name: 'TimeoutError' } }])
})

test('a dead letter fails the run with its record and stack, unless it is allowed', async () => {
  const words = [word('a'), word('bad')]
  await expect(runModule(count, words)).rejects.toThrow(/"count" made a dead letter, for {"word":"bad"}.*jobs\.ts:\d+/s)
  expect(await runModule(count, words, { allowDead: true })).toEqual([{ word: 'a', count: 1 }])
})

function fail(): never {
  throw new Error('No such service')
}

test.each([
  ['fails to open', { open: fail, process() {} }, /Module "copy" failed.*No such service/s],
  ['halts', { onError: 'halt', process: fail }, /halted at offset 0.*No such service/s],
  ['fails for every record', { pauseAfter: 2, process: async () => fail() }, /paused.*No such service/s],
] as const)('a module that %s fails the run', async (_, options, message) => {
  await expect(runModule(defineModule({ ...copy, ...options }), [{}, {}, {}])).rejects.toThrow(message)
})

test('what would hang fails, and is named', async () => {
  const options = { patience: 500 }
  const hung = defineModule({ ...copy, process: () => new Promise(() => {}) })
  await expect(runModule(hung, [{}], options)).rejects.toThrow('The call to "process" of "copy" had not returned')
  const cycle = defineModule({
    ...copy,
    input: ['in', { stream: 'out', feedback: true }],
    process: (record, { emit }) => emit(record),
  })
  await expect(runModule(cycle, [{}], options)).rejects.toThrow('a source or a cycle that never ends')
  const silent = defineSource({
    name: 'silent',
    output: 'out',
    async *read() {
      yield await new Promise<never>(() => {})
    },
  })
  await expect(runModule(silent, [], options)).rejects.toThrow('The source "silent" had not ended')
})

test.each([
  ['no event time', () => runModule(perMinute, []), 'the option "time" says where it is'],
  ['no stream for a record', () => runModule(bought, [click('a', 1)], { time: 'at' }), 'to(stream, record)'],
  ['two outputs', () => runModule([count, perMinute]), 'the outputs counts, rates'],
  ['a misspelt stream', () => runModule(count, [to('wrods', {})]), 'Did you mean "words"?'],
  ['a misspelt option', () => runModule(count, [], { instance: 2 } as never), 'Did you mean "instances"?'],
  ['one record in place of a list', () => runModule(count, word('a') as never), 'a list of records'],
  ['no definition', () => runModule([count, undefined as never]), 'A test needs definitions'],
  ['a path', () => runModule('count.ts' as never), 'A test needs definitions'],
])('a test with %s is refused', async (_, run, message) => {
  await expect(run()).rejects.toThrow(message)
  await expect(run()).rejects.toBeInstanceOf(UsageError)
})

test("a runner's fake timers do not hold it up", async () => {
  vi.useFakeTimers()
  onTestFinished(() => void vi.useRealTimers())
  expect(await runModule(count, [word('a'), advance('1m'), crash(), word('a')])).toHaveLength(2)
})

test('it is imported by name, and a test that is never closed lets its process end', () => {
  const program = `
    import { defineModule } from 'watershed-streams'
    import { startTest } from 'watershed-streams/testing'
    const run = await startTest(defineModule({
      name: 'retry', input: 'in', retries: 9, process: async () => { throw new Error('down') },
    }))
    await run.write('in', [{}])
    console.log((await run.modules())[0].lag)`
  const options = { cwd: join(import.meta.dirname, '../..'), encoding: 'utf8', timeout: 30_000 } as const
  expect(execFileSync(process.execPath, ['--input-type=module', '-e', program], options)).toBe('1\n')
})
