import { setTimeout as sleep } from 'node:timers/promises'
import { expect } from 'vitest'
import type { Watershed } from '../../dist/index.js'
import { ascending, eventually, groupBy, type Lab, numbered, range, test } from './kit.js'

const slow = (options: string, name = 'job', ms = 10): string => `
  export const ${name} = defineModule({ name: '${name}', input: 'in', output: '${name}-out', ${options},
    async process({ n, k }, { emit, state }) { await sleep(${ms}); emit({ n, k: k ?? null, seen: state ? ++state.seen : 0 }) } })`

const keyed = (instances: string): string =>
  slow(`input: { stream: 'in', key: 'k' }, state: () => ({ seen: 0 }), instances: ${instances}`).replace(
    "input: 'in', ",
    '',
  )

async function host(lab: Lab, code: string, capacity = 8): Promise<void> {
  await lab.ws.add(lab.modules(code))
  await lab.ws.startHost({ capacity })
}

/** Writes so many records each 20 ms until the check passes. Resolves to how many it wrote. */
async function flood(
  ws: Watershed,
  each: number,
  check: () => Promise<unknown>,
  keyOf = (n: number): unknown => n % 500,
): Promise<number> {
  let [written, over] = [0, false]
  const writing = (async () => {
    for (; !over; written += each)
      await Promise.all([
        ws.write(
          'in',
          range(each, written).map((n) => ({ n, k: keyOf(n) })),
        ),
        sleep(20),
      ])
  })()
  await eventually(check).finally(() => {
    over = true
    return writing
  })
  return written
}

test("a keyed module grows with a backlog and shrinks after it, keeping each key's state and order", async ({
  lab,
  ws,
}) => {
  await host(lab, keyed('{ max: 4 }'))
  await ws.write(
    'in',
    range(2000).map((n) => ({ n, k: n % 50 })),
  )
  await eventually(async () =>
    expect(await lab.status('job')).toMatchObject({ instances: 4, scaling: { min: 1, max: 4, policy: 'auto' } }),
  )
  await lab.settle()
  await eventually(async () => expect((await lab.status('job')).hosts).toHaveLength(1))
  const byKey = groupBy(await lab.read('job-out'), ({ k }) => k)
  expect(byKey).toHaveLength(50)
  for (const records of byKey)
    expect(records).toEqual(
      range(40).map((turn) => ({ n: turn * 50 + records[0]!.k, k: records[0]!.k, seen: turn + 1 })),
    )
  const decisions = await lab.read('job.scaling')
  expect(decisions[0]).toMatchObject({ at: expect.any(Date), from: 1, reason: expect.stringMatching(/\d/) })
  expect(decisions.slice(1).map(({ from }) => from)).toEqual(decisions.slice(0, -1).map(({ to }) => to))
  expect((await lab.status('job')).decision!.reason).toBe(decisions.at(-1)!.reason)
})

test('modules shows rates, busy share and latency', async ({ lab, ws }) => {
  await host(lab, slow('instances: 1'))
  await flood(ws, 1, async () => {
    const { arrivalRate, trueRate, busy, latency } = await lab.status('job')
    expect(arrivalRate).toBeGreaterThan(0)
    expect(arrivalRate).toBeLessThan(60)
    expect(trueRate).toBeGreaterThan(5)
    expect(trueRate).toBeLessThan(115)
    expect(busy).toBeGreaterThan(0)
    expect(latency!.p50).toBeGreaterThan(8)
    expect(latency!.p99).toBeGreaterThanOrEqual(latency!.p50)
  })
})

test.for(['', 'filter: { n: { $mod: [4, 0] } }'])(
  'the true rate counts records as they lie in the input, however uneven the keys: %s',
  async (filter, { lab, ws }) => {
    await lab.host(
      `export const job = defineModule({ name: 'job', input: { stream: 'in', key: 'k', ${filter} }, instances: 4, process: () => sleep(20) })`,
    )
    await lab.settle()
    await ws.write(
      'in',
      range(4000).map((n) => ({ n, k: 'only' })),
    )
    await eventually(async () => expect((await lab.status('job')).busy).toBeGreaterThan(0.1))
    const called = (await lab.status('job')).trueRate! / (filter ? 4 : 1)
    expect([called > 10, called < 55]).toEqual([true, true])
  },
)

test('the instances that stay are not started again by a rescale, and learn the new count', async ({ lab, ws }) => {
  await lab.host(`export const job = defineModule({ name: 'job', input: { stream: 'in', key: 'n' }, output: 'out', instances: 2,
    open({ rank }) { fs.appendFileSync(here('opened'), rank + ' ') }, process: ({ n }, { emit, instances }) => emit({ n, instances }) })`)
  await eventually(async () => expect((await lab.status('job')).state).toBe('running'))
  lab.file('opened', '')
  for (const count of [3, 1]) {
    await ws.scale('job', count)
    await lab.settle()
    await lab.feed('in', numbered(100))
  }
  expect(lab.text('opened')).toBe('2 ')
  expect(await lab.column('out', 'instances')).toEqual([...range(100).fill(3), ...range(100).fill(1)])
})

test('two modules share the capacity evenly, and the status says what holds them', async ({ lab, ws }) => {
  await host(lab, slow(`instances: 'auto'`, 'a', 50) + slow(`instances: 'auto'`, 'b', 200), 4)
  await ws.write('in', numbered(20_000))
  await eventually(async () => {
    const modules = await ws.modules()
    expect(modules.map(({ instances }) => instances)).toEqual([2, 2])
    for (const { warnings } of modules) expect(warnings![0]).toContain('--capacity')
  })
})

test('one hot key does not take a module to its maximum, and is named', async ({ lab, ws }) => {
  await host(lab, keyed('{ max: 8 }'))
  await ws.write(
    'in',
    range(3000).map((n) => ({ n, k: n % 20 === 0 ? n : 'celebrity' })),
  )
  await eventually(async () => {
    const { hotKey, instances, lag } = await lab.status('job')
    expect(hotKey).toEqual({ key: '"celebrity"', share: expect.closeTo(0.9, 0) })
    expect(lag).toBeLessThan(2500)
    expect(instances).toBeLessThanOrEqual(2)
  })
  expect(
    Math.max(...(await ws.streams()).filter(({ name }) => name === 'job.scaling').map(({ records }) => records), 0),
  ).toBeLessThan(4)
})

test('a module that waits on a full output does not grow, and the slow one after it does', async ({ lab, ws }) => {
  await host(
    lab,
    `const mid = defineStream({ name: 'mid', maxLag: 200 })
    export const quick = defineModule({ name: 'quick', input: 'in', output: mid, instances: { max: 4 }, process: (record, { emit }) => emit(record) })
    export const slow = defineModule({ name: 'slow', input: mid, instances: { max: 3 }, process: () => sleep(20) })`,
  )
  await lab.settle()
  await ws.write('in', numbered(5000))
  await eventually(async () => expect((await lab.status('slow')).instances).toBe(3))
  await eventually(async () => {
    const { instances, held, busy } = await lab.status('quick')
    expect([instances, held > 0.5, busy < 0.2]).toEqual([1, true, true])
  })
})

test('slots are balanced by their load, not their number', async ({ lab, ws }) => {
  await lab.host(`export const job = defineModule({ name: 'job', input: { stream: 'in', key: 'k' }, output: 'out', instances: 2,
    async process({ k, n }, { emit, rank }) { if (n !== undefined) await sleep(10); emit({ k, rank }) } })`)
  await lab.feed(
    'in',
    range(40).map((k) => ({ k })),
  )
  const crowded = (await lab.read('out')).filter(({ rank }) => rank === 0).map(({ k }) => k)
  const moved = async () => {
    const ranks = (await lab.read('out', { last: 60 })).filter(({ k }) => crowded.includes(k)).map(({ rank }) => rank)
    expect(ranks.filter((rank) => rank === 1).length).toBeGreaterThan(15)
  }
  await flood(ws, 2, moved, (n) => crowded[n % crowded.length])
})

test("a user's policy decides, and one that throws leaves the count and is shown", async ({ lab, ws }) => {
  await host(
    lab,
    slow(`instances: { max: 5, policy({ samples }) {
    if (fs.existsSync(here('broken'))) throw new Error('no idea')
    return { instances: samples.length > 0 ? 3 : 1, reason: 'Three is my number.' } } }`),
  )
  await eventually(async () =>
    expect(await lab.status('job')).toMatchObject({ instances: 3, decision: { reason: 'Three is my number.' } }),
  )
  lab.file('broken', '')
  await eventually(async () =>
    expect(await lab.status('job')).toMatchObject({ instances: 3, warnings: [expect.stringContaining('no idea')] }),
  )
  await lab.feed('in', numbered(10))
  await ws.scale('job', 2)
  await lab.settle()
  expect(await lab.status('job')).not.toHaveProperty('scaling')
  await ws.scale('job', 'auto')
  expect((await lab.status('job')).scaling).toEqual({ min: 1, max: 5, policy: 'custom' })
})

test('a policy that loops for ever stops neither the host nor the module', async ({ lab, ws }) => {
  await host(lab, slow(`instances: { max: 2, policy() { fs.writeFileSync(here('asked'), ''); for (;;); } }`))
  await eventually(() => lab.text('asked'))
  await lab.feed('in', numbered(10))
  expect(await lab.count('job-out')).toBe(10)
  expect((await ws.status()).hosts).toHaveLength(1)
})

test.for([`true`, `'manual'`])(
  'with shed: %s, what cannot be on time is set aside, and each record is still processed once',
  async (shed, { lab, ws }) => {
    await host(lab, slow(`instances: { max: 1, latency: '300ms', shed: ${shed} }`, 'job', 5))
    const written = await flood(ws, 12, async () => expect((await lab.status('job')).shed!.records).toBeGreaterThan(20))
    await lab.settle()
    const { records, waiting } = (await lab.status('job')).shed!
    expect(waiting).toBe(shed === 'true' ? 0 : records)
    expect(await lab.count('job-out')).toBe(written - waiting)
    expect((await lab.read('job.shed'))[0]).toEqual({
      record: { n: expect.any(Number), k: expect.any(Number) },
      stream: 'in',
      offset: expect.any(Number),
    })
    expect(await ws.redrive('job')).toEqual({ redriven: waiting, skipped: 0 })
    await lab.settle()
    expect(ascending(await lab.column('job-out'))).toEqual(range(written))
    expect((await lab.read('job.scaling'))[0]).toMatchObject({ shedding: true })
  },
)

test('a module that sheds ends once, when all is back, and is not started again for that', async ({ lab, ws }) => {
  await host(
    lab,
    `export const from = defineSource({ name: 'from', output: 'in', finite: true, async *read() {
      for (; !fs.existsSync(here('over')); await sleep(20)) yield { records: Array.from({ length: 12 }, () => ({})) } } })
    export const job = defineModule({ name: 'job', input: 'in', output: 'out', state: () => ({ total: 0 }),
      instances: { max: 1, latency: '200ms', shed: true }, open: () => fs.appendFileSync(here('opened'), '.'),
      async process(_, { state }) { await sleep(5); state.total++ }, onEnd: ({ state, emit }) => emit({ total: state.total }) })`,
  )
  await eventually(async () => expect((await lab.status('job')).shed!.records).toBeGreaterThan(100))
  expect((await lab.status('job')).trueRate).toBeLessThan(250)
  lab.file('opened', '')
  lab.file('over', '')
  await lab.settle()
  expect([await lab.column('out', 'total'), lab.text('opened')]).toEqual([[await lab.count('in')], ''])
  expect((await ws.add(lab.path('modules.ts'))).modules.map(({ change }) => change)).toEqual(['unchanged', 'unchanged'])
})

test('a failing module that is scaled still recovers', async ({ lab, ws, stderr: _ }) => {
  await lab.host(`export const job = defineModule({ name: 'job', input: 'in', output: 'out', pauseAfter: 5,
    process({ n }, { emit }) { if (n < 8) throw new Error('bad'); emit({ n }) } })`)
  await ws.write('in', numbered(8))
  await eventually(async () => expect((await lab.status('job')).state).toBe('failing'))
  await ws.scale('job', 2)
  await eventually(async () => expect((await lab.status('job')).hosts).toHaveLength(2))
  await sleep(1000)
  await lab.feed('in', numbered(10, 8))
  expect([ascending(await lab.column('out')), await lab.count('job.dead')]).toEqual([range(10, 8), 8])
})

test('an instance that has ended calls onEnd no second time for slots that it then takes', async ({ lab, ws }) => {
  lab.file('in.ndjson', '{}\n'.repeat(200))
  await lab.host(`export const from = fileSource({ name: 'from', path: here('in.ndjson'), output: 'in' })
    export const job = defineModule({ name: 'job', input: 'in', output: 'out', instances: 2,
      process: (_, { rank }) => rank === 1 ? sleep(300) : undefined, onEnd: ({ rank, emit }) => emit({ rank }) })`)
  await eventually(async () => expect(await lab.count('out')).toBe(1))
  await ws.scale('job', 1)
  await lab.settle()
  expect(await lab.column('out', 'rank')).toEqual([0])
})

test('a module is not grown for being slow to open', async ({ lab, ws }) => {
  await ws.write('in', numbered(5))
  await ws.add(lab.modules(slow(`instances: 'auto', open: () => fs.existsSync(here('added')) && gate('go')`)))
  lab.file('added', '')
  await ws.startHost({ capacity: 8 })
  await sleep(4000)
  expect(await lab.status('job')).toMatchObject({ instances: 1, lag: 5 })
  lab.file('go', '')
})

test('a module with only broadcast inputs cannot size itself', async ({ lab, ws }) => {
  const job = (instances: string) =>
    lab.modules(
      `export const job = defineModule({ name: 'job', input: { stream: 'in', broadcast: true }, instances: ${instances}, process() {} })`,
    )
  await expect(ws.add(job(`'auto'`))).rejects.toThrow('only broadcast inputs')
  await ws.add(job('1'))
  await expect(ws.scale('job', 'auto')).rejects.toThrow('only broadcast inputs')
})

test('nothing is shed unless it is asked for, nor in a run', async ({ lab, ws }) => {
  await lab.run(slow(`instances: { max: 1, latency: '20ms', shed: true }`), { in: numbered(200) })
  await host(lab, slow(`instances: { max: 1, latency: '20ms' }`, 'other'))
  await lab.feed('in', numbered(0))
  expect([await lab.column('job-out'), await lab.column('other-out')]).toEqual([range(200), range(200)])
  expect((await ws.streams()).filter(({ name }) => name.endsWith('.shed'))).toEqual([])
})

test.for([
  ['{ min: 4, max: 2 }', 'above its "max"'],
  ["{ policy: 'buffer' }", 'needs "buffer"'],
  ['{ shed: true }', 'needs "latency"'],
  ["{ policy: 'auto', latency: '1s' }", 'which only'],
  ['{ maks: 3 }', 'Did you mean "max"?'],
  ["'automatic'", "'auto' or 'per-host'"],
])('instances: %s is refused', async ([instances, message], { lab, ws }) => {
  await expect(ws.add(lab.modules(slow(`instances: ${instances}`)))).rejects.toThrow(message)
})
