import { setTimeout as sleep } from 'node:timers/promises'
import { expect } from 'vitest'
import { byKey, COPY, countedByKey, counter, keyed } from './jobs.js'
import { ascending, eventually, numbered, range, test } from './kit.js'

test('remove drops a module with its position and state, and leaves its streams', async ({ lab, ws }) => {
  await lab.host(counter())
  await lab.feed('in', keyed(2, 1))
  await ws.remove('count')
  await lab.feed('in', keyed(1, 1, 2))
  expect(await ws.modules()).toEqual([])
  expect(await lab.column('out', 'count')).toEqual([1, 2])
  await ws.add(lab.path('modules.ts'))
  await lab.settle()
  expect(await lab.column('out', 'count')).toEqual([1, 2, 1, 2, 3])
})

test('a paused module lets its lag grow, across a restart too, and resumes where it was', async ({ lab, ws }) => {
  const host = await lab.host(counter())
  await lab.feed('in', keyed(3, 1))
  await ws.pause('count')
  await host.stop()
  await ws.startHost()
  await lab.feed('in', keyed(4, 1, 3))
  expect(await lab.status('count')).toMatchObject({ state: 'paused', lag: 4, hosts: [] })
  await ws.resume('count')
  await lab.settle()
  expect(await lab.column('out', 'count')).toEqual(range(7, 1))
})

test('pause stops in the middle of a batch, and nothing is written once it has resolved', async ({ lab, ws }) => {
  await lab.host(`export const slow = defineModule({ name: 'slow', input: 'in', output: 'out', async process(record, { emit }) {
    if (!fs.existsSync(here('hurry'))) await sleep(20)
    emit(record)
  } })`)
  await ws.write('in', numbered(3000))
  await eventually(async () => expect(await lab.count('out')).toBeGreaterThan(0))
  await ws.pause('slow')
  const written = await lab.count('out')
  lab.file('hurry', '')
  await sleep(100)
  expect(await lab.status('slow')).toMatchObject({ lag: 3000 - written })
  await ws.resume('slow')
  await lab.settle()
  expect(written).toBeLessThan(3000)
  expect(await lab.column('out')).toEqual(range(3000))
})

test('scaling up and down under load keeps every state and the order of every key', async ({ lab, ws }) => {
  await lab.host(`export const count = defineModule({
    name: 'count', input: { stream: 'in', key: 'key' }, output: 'out', state: () => ({ count: 0 }),
    async process({ key, n }, { state, emit, rank, instances }) {
      // Instances go at different speeds, so their slots stand apart when they are dealt anew.
      if (n % 20 === 0 && !fs.existsSync(here('hurry'))) await sleep(1 + 5 * rank)
      emit({ key, n, count: ++state.count, instances })
    },
  })`)
  let written = 0
  for (const instances of [3, 2, 4, 1, 2]) {
    await ws.write('in', keyed(8000, 301, written))
    written += 8000
    await ws.scale('count', instances)
    await eventually(async () => expect(await lab.read('out', { last: 1 })).toMatchObject([{ instances }]))
  }
  lab.file('hurry', '')
  await lab.settle()
  expect(byKey(await lab.read('out'))).toEqual(countedByKey(written, 301))
  expect(await ws.state('count')).toHaveLength(301)
})

test('scaling a round-robin module under load gives each record once', async ({ lab, ws }) => {
  await lab.host(`export const deal = defineModule({
    name: 'deal', input: { stream: 'in', filter: { n: { $mod: [3, 0] } } }, output: 'out', instances: 2, concurrency: 2,
    async process({ n }, { emit, rank, instances }) {
      if (!fs.existsSync(here('hurry'))) await sleep(1 + 5 * rank)
      emit({ n, instances })
    },
  })`)
  for (const [round, instances] of [3, 1, 2].entries()) {
    await ws.write('in', numbered(6000, round * 6000))
    await ws.scale('deal', instances)
    await eventually(async () => expect(await lab.read('out', { last: 1 })).toMatchObject([{ instances }]))
  }
  lab.file('hurry', '')
  await lab.settle()
  expect(ascending(await lab.column('out'))).toEqual(range(6000).map((n) => n * 3))
})

test('a rescale in the middle of an end calls onEnd once for each key', async ({ lab, ws }) => {
  await lab.host(`
    export const keys = defineSource({ name: 'keys', output: 'in', finite: true, async *read() {
      yield { records: Array.from({ length: 600 }, (_, n) => ({ n })) }
    } })
    export const last = defineModule({
      name: 'last', input: { stream: 'in', key: 'n' }, output: 'out', instances: 2, process() {},
      async onEnd({ key, emit }) { if (!fs.existsSync(here('hurry'))) await sleep(20); emit({ n: key }) },
    })`)
  await eventually(async () => expect(await lab.count('out')).toBeGreaterThan(0))
  await ws.pause('last')
  expect(await lab.count('out')).toBeLessThan(600)
  lab.file('hurry', '')
  await ws.scale('last', 3)
  await ws.resume('last')
  await lab.settle()
  expect(ascending(await lab.column('out'))).toEqual(range(600))
})

test('a wrong control call is refused with the reason', async ({ lab, ws }) => {
  await ws.add(
    lab.modules(`${COPY}
    export const total = defineModule({ name: 'total', input: 'in', state: () => ({}), process() {} })`),
  )
  await expect(ws.scale('total', 2)).rejects.toThrow('it has state but no key')
  for (const count of [0, 1.5, 65]) await expect(ws.scale('copy', count)).rejects.toThrow('a whole number from 1 to 64')
  for (const call of [ws.remove, ws.pause, ws.resume, ws.reset]) {
    await expect(call('cpy')).rejects.toThrow('There is no module "cpy". Did you mean "copy"?')
  }
})

const CHAIN = `${counter()}
export const sum = defineModule({
  name: 'sum', input: 'out', output: 'sums', state: () => ({ n: 0 }),
  process({ count }, { state, emit }) { state.n += count; emit(state) },
})`

test('reset never leaves old results beside new ones unasked', async ({ lab, ws }) => {
  await lab.host(CHAIN)
  await lab.feed('in', keyed(3, 1))
  await expect(ws.reset('count')).rejects.toThrow('has results in the stream "out"')

  expect(await ws.reset('count', { outputs: 'keep' })).toEqual({ modules: ['count'], streams: [] })
  await lab.settle()
  expect(await lab.column('sums')).toEqual([1, 3, 6, 7, 9, 12])

  expect(await ws.reset('count', { outputs: 'reset' })).toMatchObject({ modules: ['count', 'sum'] })
  await lab.settle()
  expect(await lab.column('sums')).toEqual([1, 3, 6])

  await ws.reset('count', { outputs: 'reset', from: 'now' })
  await lab.feed('in', keyed(1, 1, 3))
  expect(await lab.read('out')).toEqual([{ key: 'k0', n: 3, count: 1 }])
  expect(await lab.column('sums')).toEqual([1])
})

test('resets under load leave just the results of the last', async ({ lab, ws }) => {
  await lab.host(CHAIN)
  for (const round of range(4)) {
    await ws.write('in', keyed(10_000, 100, round * 10_000))
    await eventually(async () => expect(await lab.count('out')).toBeGreaterThan(0))
    await ws.reset('count', { outputs: 'reset' })
  }
  await lab.settle()
  expect(byKey(await lab.read('out'))).toEqual(countedByKey(40_000, 100))
  expect(await ws.state('sum', null)).toEqual({ n: (100 * 400 * 401) / 2 })
})

test('status shows hosts and modules as they come and go', async ({ lab, ws }) => {
  await ws.add(lab.modules(COPY))
  await ws.write('in', numbered(5))
  expect(await ws.status()).toMatchObject({
    hosts: [],
    modules: [{ name: 'copy', kind: 'module', state: 'waiting', lag: 5, inputs: ['in'], outputs: ['out'] }],
  })
  const host = await ws.startHost({ name: 'main' })
  await eventually(async () =>
    expect(await ws.status()).toMatchObject({
      hosts: [{ name: 'main', pid: process.pid }],
      modules: [{ state: 'running', hosts: ['main'], lag: 0, dead: 0 }],
    }),
  )
  expect(await (await lab.open()).stop()).toEqual(['main'])
  await host.stopped
  expect((await ws.status()).hosts).toEqual([])
})

test('wait returns only when the last module of a chain has caught up', async ({ lab }) => {
  await lab.host(`export const chain = [3, 2, 1].map((n) => defineModule({
    name: 'm' + n, input: 's' + (n - 1), output: 's' + n, async process(record, { emit }) { await sleep(10); emit(record) },
  }))`)
  await lab.feed('s0', numbered(5))
  expect(await lab.column('s3')).toEqual(range(5))
})

test('wait returns while a source goes on for ever', async ({ lab }) => {
  await lab.host(`${COPY}
    export const clock = defineSource({ name: 'clock', output: 'in', async *read({ position = 0 }) {
      for (let n = position; ; n++) { yield { records: [{ n }], position: n + 1 }; await sleep(10) }
    } })`)
  await lab.settle()
  expect(await lab.count('out')).toBeGreaterThan(0)
})

test('wait says why a module has not caught up', async ({ lab, ws, stderr }) => {
  await ws.add(
    lab.modules(`export const stuck = defineModule({
    name: 'stuck', input: 'in', open() { if (fs.existsSync(here('down'))) throw new Error('the service is down') }, process() {},
  })`),
  )
  await ws.write('in', numbered(1))
  await expect(ws.wait({ timeout: 0 })).rejects.toThrow(/"stuck" has not caught up.*No host is running/)
  await expect(ws.wait({ signal: AbortSignal.abort(new Error('enough')) })).rejects.toThrow('enough')
  lab.file('down', '')
  await ws.startHost()
  await eventually(() => expect(ws.wait({ timeout: 0 })).rejects.toThrow('the service is down'))
  expect(stderr()).toContain('Module "stuck" failed. It starts again')
})

test('a module that is removed under load is closed, and writes nothing more', async ({ lab, ws }) => {
  const host = await lab.host(`export const clock = defineSource({ name: 'clock', output: 'out', async *read() {
    try {
      for (let n = 0; ; n++) { yield { records: [{ n }], position: n }; await sleep(1) }
    } finally { fs.writeFileSync(here('closed'), 'yes') }
  } })`)
  await eventually(async () => expect(await lab.count('out')).toBeGreaterThan(0))
  await ws.remove('clock')
  const written = await lab.count('out')
  await sleep(100)
  await host.stop()
  expect(lab.text('closed')).toBe('yes')
  expect(await lab.column('out')).toEqual(range(written))
})

test('changes made at the same moment all take effect', async ({ lab, ws }) => {
  await lab.host(CHAIN)
  const other = await lab.open()
  await Promise.all([
    ws.scale('count', 2),
    other.pause('sum'),
    other.add(lab.modules(COPY.replace("'out'", "'copies'"), 'copy.ts')),
  ])
  await lab.feed('in', keyed(2, 2))
  expect(await ws.modules()).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ name: 'count', instances: 2, lag: 0 }),
      expect.objectContaining({ name: 'sum', state: 'paused', lag: 2 }),
      expect.objectContaining({ name: 'copy', lag: 0 }),
    ]),
  )
})
