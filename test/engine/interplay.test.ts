// Features that are each right alone, where they meet.
import { expect } from 'vitest'
import { ascending, eventually, numbered, range, test } from './kit.js'

const COUNTING = 'initial: () => 0, add: (n) => n + 1, result: (n, { emit }) => emit({ n })'

test.for([1, 8])('calls that a stop aborts are made again, with concurrency %i', async (concurrency, { lab, ws }) => {
  await ws.write('in', numbered(20))
  await lab.host(`export const m = defineModule({ name: 'm', input: 'in', output: 'out', concurrency: ${concurrency},
    open: ({ signal }) => ({ signal }),
    async process(record, { resources, emit }) {
      if (record.n === 3 && !fs.existsSync(here('hung'))) {
        fs.writeFileSync(here('hung'), '')
        await sleep(1e6, null, resources)
      }
      emit(record)
    } })`)
  await eventually(() => lab.text('hung'))
  await ws.pause('m')
  await ws.resume('m')
  await lab.settle()
  expect(await lab.column('out')).toEqual(range(20))
  expect(await lab.read('m.dead')).toEqual([])
})

test('a run ends a stream without a producer that was left out of it, and says so', async ({ lab }) => {
  const job = (name, upTo) => `
    export const source = defineSource({ name: 'source', output: 'raw', finite: true, time: 't',
      async *read({ position = 0 }) { for (let n = position; n < ${upTo}; n++) yield { records: [{ t: n * 1000 }], position: n + 1 } } })
    export const copy = defineModule({ name: '${name}', input: { stream: 'raw', from: 'now' }, output: 'copied', process: (r, { emit }) => emit(r) })
    export const w = defineWindow({ name: 'w', input: 'copied', output: 'out', window: { size: '1s' }, ${COUNTING} })`
  await lab.run(job('old', 3))
  const { warnings } = await lab.run(job('new', 6))
  expect(await lab.count('out')).toBe(6)
  expect(warnings).toContainEqual(expect.stringContaining('watershed remove old'))
})

test('once add has returned, another host runs the new code, and an ended source reads on', async ({ lab, ws }) => {
  const file = lab.modules(`
    export const source = defineSource({ name: 'source', output: 'numbers', finite: true, args: { upTo: 1 },
      async *read({ position = 0, args }) { for (let n = position; n < args.upTo; n++) yield { records: [{ n }], position: n + 1 } } })
    export const m = defineModule({ name: 'm', input: 'in', output: 'out', process: (_, { args, emit }) => emit({ n: args.upTo }) })`)
  await (await lab.open()).startHost()
  for (const upTo of [1, 2, 3]) {
    await ws.add(file, { args: { upTo } })
    await lab.feed('in', [{}])
    expect(await lab.count('numbers')).toBe(upTo)
  }
  expect(await lab.column('out')).toEqual([1, 2, 3])
})

test('a cycle ends once, when nothing is going round', async ({ lab }) => {
  await lab.run(`
    export const seed = defineSource({ name: 'seed', output: 'seeds', finite: true, time: 't', async *read() { yield { records: [{ t: 0, left: 5 }] } } })
    export const loop = defineModule({ name: 'loop', input: ['seeds', { stream: 'again', feedback: true }], output: ['again', 'steps', 'own'],
      state: () => ({ n: 0 }),
      process(record, { emitTo, state }) {
        state.n++
        emitTo('steps', record)
        if (record.left > 0) emitTo('again', { ...record, left: record.left - 1 })
      },
      onEnd: ({ state, emitTo }) => emitTo('own', state) })
    export const w = defineWindow({ name: 'w', input: 'steps', output: 'out', window: { size: '1m' }, ${COUNTING} })`)
  expect([await lab.column('own'), await lab.column('out')]).toEqual([[6], [6]])
})

test('a table whose producer has halted is not used until it is whole', async ({ lab, ws, stderr }) => {
  await ws.write('questions', [{ id: 1 }])
  await lab.host(`
    export const source = defineSource({ name: 'source', output: 'raw', finite: true, async *read() { yield { records: [{ id: 0 }, { id: 1 }] } } })
    export const fill = defineModule({ name: 'fill', input: 'raw', output: 'table', onError: 'halt',
      process(record, { emit }) { if (record.id === 1 && !fs.existsSync(here('up'))) throw new Error('down'); emit(record) } })
    export const m = defineModule({ name: 'm', input: [{ stream: 'table', broadcast: true }, 'questions'], output: 'out',
      broadcastState: () => new Set(),
      process(record, { isFrom, broadcastState: ids, emit }) { isFrom('table', record) ? ids.add(record.id) : emit({ found: ids.has(record.id) }) } })`)
  await eventually(() => expect(stderr()).toContain('halted'))
  await expect(ws.wait({ timeout: '1s' })).rejects.toThrow('"fill" is paused')
  lab.file('up', '')
  await ws.resume('fill')
  await lab.settle()
  expect(await lab.read('out')).toEqual([{ found: true }])
})

test('an upgrade that drops onTimer lets its pending timers lapse', async ({ lab, ws }) => {
  const job = (hooks) => `export const input = defineStream({ name: 'in', time: 't', lateness: 0, idle: '1h' })
    export const m = defineModule({ name: 'm', input: { stream: input, key: 'k' }, state: () => ({ n: 0 }), ${hooks} })`
  let commits = 0
  const host = await lab.open((real) => ({
    commit(steps) {
      commits += steps.length
      return real.commit(steps)
    },
  }))
  await ws.add(lab.modules(job('process: ({ t }, { setTimer }) => setTimer(t + 1000), onTimer() {}')))
  await host.startHost()
  await lab.feed('in', [{ k: 1, t: 0 }])
  await ws.add(lab.modules(job('process() {}')))
  await lab.feed('in', [{ k: 2, t: 5000 }])
  const settled = commits
  await new Promise((resolve) => setTimeout(resolve, 500))
  expect(commits).toBe(settled)
})

test('a write that maxLag holds back is not taken for silence', async ({ lab, ws }) => {
  await lab.host(`export const input = defineStream({ name: 'in', time: 't', lateness: 0, idle: '1500ms', maxLag: 4 })
    export const w = defineWindow({ name: 'w', input, output: 'out', window: { size: '1s' }, ${COUNTING} })`)
  await ws.pause('w')
  const five = range(5).map(() => ({ t: 5000 }))
  await ws.write('in', five)
  const held = ws.write('in', five)
  await new Promise((resolve) => setTimeout(resolve, 3000))
  await ws.resume('w')
  await held
  await lab.settle()
  expect(await lab.read('w.late')).toEqual([])
})

test('a broadcast record that failed in every instance is driven again once', async ({ lab, ws }) => {
  await lab.host(`export const m = defineModule({ name: 'm', instances: 3, input: [{ stream: 'changes', broadcast: true }, 'questions'], output: 'out',
    broadcastState: () => ({ n: 0 }),
    process(record, { isFrom, broadcastState: sum, emit }) {
      if (isFrom('questions', record)) return emit(sum)
      if (!fs.existsSync(here('up'))) throw new Error('down')
      sum.n += record.n
    } })`)
  await lab.feed('changes', [{ n: 10 }])
  lab.file('up', '')
  expect(await ws.redrive('m')).toEqual({ redriven: 1, skipped: 0 })
  await lab.settle()
  await lab.feed('questions', [{}, {}, {}])
  expect(await lab.column('out')).toEqual([10, 10, 10])
})

test('a module that is added again is not given the dead letters of the one that was removed', async ({ lab, ws }) => {
  const job = (check) => `export const m = defineModule({ name: 'm', input: 'in', process({ n }) { ${check} } })`
  await lab.run(job("if (n === 1) throw new Error('bug')"), { in: numbered(2) })
  await ws.remove('m')
  await lab.run(job(''))
  expect(await ws.redrive('m')).toEqual({ redriven: 0, skipped: 0 })
})

test('a stream whose producer was removed holds no window open', async ({ lab, ws }) => {
  await lab.host(`export const live = defineStream({ name: 'live', time: 't', lateness: 0, idle: '1h' })
    export const source = defineSource({ name: 'source', output: 'other', time: 't', lateness: 0, idle: '1h',
      async *read({ signal }) { yield { records: [{ t: 0 }], position: 0 }; await sleep(1e6, null, { signal }) } })
    export const w = defineWindow({ name: 'w', input: [live, 'other'], output: 'out', window: { size: '1s' }, ${COUNTING} })`)
  await eventually(async () => expect(await lab.count('other')).toBe(1))
  await ws.remove('source')
  await lab.feed('live', [{ t: 500 }, { t: 1500 }])
  expect(await lab.column('out')).toEqual([2])
})

test('a run whose module is paused under it has not finished', async ({ lab, ws }) => {
  const running = lab.run(
    `export const m = defineModule({ name: 'm', input: 'in', output: 'out', async process(record, { emit }) { await sleep(50); emit(record) } })`,
    { in: numbered(2000) },
  )
  await eventually(async () => expect(await lab.count('out')).toBeGreaterThan(0))
  await ws.pause('m')
  expect((await running).finished).toBe(false)
})

test('an instance that gets none of a steady flow holds no window open', async ({ lab }) => {
  await lab.host(`
    export const source = defineSource({ name: 'source', output: 'raw',
      async *read({ position = 0 }) { for (let n = position; ; n++) { yield { records: [{ k: 1, t: n * 1000 }], position: n + 1 }; await sleep(10) } } })
    export const slow = defineModule({ name: 'slow', input: 'raw', output: 'looked-up', async process(record, { emit }) { await sleep(20); emit(record) } })
    export const timed = defineModule({ name: 'timed', input: { stream: 'looked-up', key: 'k' }, output: 'timed', instances: 2,
      time: 't', lateness: 0, idle: '300ms', process: (record, { emit }) => emit(record) })
    export const w = defineWindow({ name: 'w', input: 'timed', output: 'out', window: { size: '1s' }, ${COUNTING} })`)
  await eventually(async () => expect(await lab.count('out')).toBeGreaterThan(3))
  expect(await lab.read('w.late')).toEqual([])
})

test('a key function is the same key whatever other names its file gains', async ({ lab, ws }) => {
  const job = (extra) => `${extra}
    export const m = defineModule({ name: 'm', input: [{ stream: 'a', key: (user) => user.id }, { stream: 'b', key({ user }) { return user } }],
      state: () => ({ n: 0 }), process() {} })`
  await ws.add(lab.modules(job('')))
  const { modules } = await ws.add(lab.modules(job('export const user = 1')))
  expect(modules).toEqual([{ name: 'm', change: 'upgraded' }])
  await expect(ws.add(lab.modules(job('').replace('user.id', 'user.name')))).rejects.toThrow('cannot change')
})

test("each of a join's calls has an id of its own", async ({ lab }) => {
  await lab.run(
    `const side = (name) => ({ stream: defineStream({ name, time: 't' }), key: 'k' })
    export const j = defineJoin({ name: 'j', left: side('left'), right: side('right'), within: 10, output: 'out',
      match: (_, __, { id, emit }) => emit({ id }), unmatched: (_, { id, emit }) => emit({ id }) })`,
    { left: [1, 1, 2, 2].map((k) => ({ k, t: 0 })), right: [1, 1].map((k) => ({ k, t: 0 })) },
  )
  expect(new Set(await lab.column('out', 'id')).size).toBe(6)
})

test('many bad records in a large state leave no trace', async ({ lab, ws }) => {
  await lab.run(
    `export const m = defineModule({ name: 'm', input: 'in', state: () => ({ seen: new Set() }),
      process({ n }, { state }) { state.seen.add(n); if (n % 50 === 49) throw new Error('bad') } })`,
    { in: numbered(2000) },
  )
  expect(ascending([...(await ws.state('m', null)).seen])).toEqual(range(2000).filter((n) => n % 50 !== 49))
  expect(await lab.count('m.dead')).toBe(40)
})

test.for([
  ["defineModule({ name: 'm', input: 'in', *process() {} })", 'no generator'],
  [
    "defineWindow({ name: 'm', input: 'in', window: { count: 2 }, initial: () => 0, add: async (n) => n, result() {} })",
    'neither async',
  ],
  [
    "defineWindow({ name: 'm', input: 'in', window: { size: 2, slide: 1 }, initial: () => 0, add: (n) => n, result() {} })",
    'Its options are size, every',
  ],
])('%s is refused', async ([definition, message], { lab, ws }) => {
  await expect(ws.add(lab.modules(`export const m = ${definition}`))).rejects.toThrow(message)
})

test('a run says when a module has emitted nothing, and a misspelt key names the field', async ({ lab }) => {
  const { warnings, dead } = await lab.run(
    `export const a = defineModule({ name: 'a', input: 'in', output: 'out', process: (record) => record })
    export const b = defineModule({ name: 'b', input: { stream: 'in', key: 'Sensor' }, process() {} })`,
    { in: [{ sensor: 1 }] },
  )
  expect(warnings).toEqual([expect.stringContaining('"a" has emitted nothing')])
  expect(dead[0].first.error.message).toContain('Did you mean "sensor"?')
})

test("a CommonJS file's definitions are found", async ({ lab, ws }) => {
  await ws.write('in', numbered(2))
  const code = `exports.m = require('watershed-streams').defineModule({ name: 'm', input: 'in', output: 'out', process: (r, { emit }) => emit(r) })`
  await ws.run(lab.file('common.js', code))
  expect(await lab.column('out')).toEqual([0, 1])
})

test('a number for "from" is an instant where it can be no age, and 0 is refused', async ({ lab, ws }) => {
  await ws.write('in', numbered(1))
  expect(await lab.read('in', { from: Date.now() + 60_000 })).toEqual([])
  expect(await lab.read('in', { from: Date.now() - 600_000 })).toEqual(numbered(1))
  await expect(lab.read('in', { from: 0 })).rejects.toThrow("'beginning'")
})

test('a resumed run says when its earlier results were made with other arguments', async ({ lab, ws }) => {
  await ws.write('in', numbered(1))
  const file = lab.modules(
    `export const m = defineModule({ name: 'm', input: 'in', output: 'out', args: { k: 1 }, process: (r, { emit }) => emit(r) })`,
  )
  expect((await ws.run(file)).warnings).toEqual([])
  expect((await ws.run(file)).warnings).toEqual([])
  expect((await ws.run(file, { args: { k: 2 } })).warnings).toEqual([expect.stringContaining('"m" have changed')])
})

test('what a module prints stays out of the printed results', async ({ lab, ws, stderr }) => {
  await ws.write('in', numbered(1))
  const file = lab.modules(`console.log('loading')
    export const m = defineModule({ name: 'm', input: 'in', output: 'out', process(r, { emit }) { console.log('working'); emit(r) } })`)
  await ws.run(file, { print: { streams: ['out'], onRecords() {} } })
  expect(stderr()).toBe('loading\nloading\nworking\n')
})

test('a write of no records makes its stream', async ({ lab, ws }) => {
  await ws.write('empty', [])
  expect(await lab.read('empty')).toEqual([])
})

test('a write to a stream whose source has ended holds no window open', async ({ lab }) => {
  await lab.host(`export const live = defineStream({ name: 'live', time: 't', lateness: 0, idle: '1h' })
    export const source = defineSource({ name: 'source', output: 'other', finite: true, time: 't', async *read() { yield { records: [{ t: 0 }] } } })
    export const w = defineWindow({ name: 'w', input: [live, { stream: 'other', filter: { t: 0 } }], output: 'out', window: { size: '1s' }, ${COUNTING} })`)
  await lab.settle()
  await lab.feed('other', [{ note: 'by hand' }])
  await lab.feed('live', [{ t: 500 }, { t: 1500 }])
  expect(await lab.column('out')).toEqual([2])
})
