import { expect } from 'vitest'
import type { TraceStep } from '../../dist/index.js'
import { eventually, type Lab, ndjson, numbered, test } from '../engine/kit.js'
import { MULTIPLY } from './jobs.js'
import { Sandbox } from './sandbox.js'

const START = Date.UTC(2025, 0, 1)
const at = (seconds: number): Date => new Date(START + seconds * 1000)
const visit = (user: string, seconds: number, rest = {}): object => ({ user, at: at(seconds).toISOString(), ...rest })

const DOUBLE = `export const double = defineModule({
  name: 'double', input: 'numbers', output: 'doubles', process: ({ n }, { emit }) => emit({ n: 2 * n }),
})`

function reading(lab: Lab, stream: string, records: object[], options = ''): string {
  const path = JSON.stringify(lab.file(`${stream}.ndjson`, ndjson(records)))
  return `export const ${stream} = fileSource({ name: 'read-${stream}', path: ${path}, output: '${stream}', time: 'at', ${options} })\n`
}

const counting = (window: string, input = "{ stream: 'visits', key: 'user' }"): string => `
  export const count = defineWindow({
    name: 'count', input: ${input}, output: 'results', window: ${window}, merge: (a, b) => a + b, initial: () => 0,
    add(count, { bad }) { if (bad) throw new Error('bad'); return count + 1 },
    result: (count, { key, emit }) => emit({ user: key, count }),
  })`

/** Of the first result for a user. */
async function trailOf(lab: Lab, user: string): Promise<TraceStep[]> {
  return lab.ws.trace('results', (await lab.column('results', 'user')).indexOf(user))
}

test('the command prints a record and each one that led to it, down to a file and a line', async () => {
  const sandbox = new Sandbox({ 'job.ts': MULTIPLY, 'numbers.ndjson': '{"n":1}\n\n{"n":-2}\n{"n":3}\n' })
  sandbox.env.WATERSHED_STORE = 'store'
  await sandbox.call('run', 'job.ts')
  expect(await sandbox.records('trace', 'products', '1')).toMatchObject([
    { stream: 'products', offset: 1, producer: 'multiply', record: { product: 6 }, origin: { kind: 'record' } },
    { stream: 'numbers', offset: 2, record: { n: 3 }, origin: { kind: 'source', file: 'numbers.ndjson', line: 4 } },
  ])
  expect(await sandbox.json('trace', 'multiply.dead', '0')).toMatchObject([{}, { origin: { line: 3 } }])
  for (const [stream, offset, message] of [
    ['products', '2', 'Its last is at offset 1'],
    ['product', '0', 'Did you mean "products"?'],
    ['products', 'last', 'whole number'],
  ] as const) {
    const stderr = expect.stringContaining(message)
    expect(await sandbox.call('trace', stream, offset)).toEqual({ status: 2, stdout: '', stderr })
  }
})

test('a trail ends at a write from outside, and says so', async ({ lab, ws }) => {
  await lab.run(DOUBLE, { numbers: numbered(3) })
  expect(await ws.trace('doubles', 2)).toMatchObject([
    { record: { n: 4 }, origin: { kind: 'record', stream: 'numbers', offset: 2 } },
    { record: { n: 2 }, producer: null, origin: { kind: 'outside' }, note: expect.stringContaining('ends here') },
  ])
})

test('a record that has taken the place of the cause, after a reset, is not taken for it', async ({ lab, ws }) => {
  const source = `export const make = defineSource({
    name: 'make', output: 'numbers', async *read() { yield { records: [{ n: 1 }] } },
  })\n`
  await lab.run(source + DOUBLE)
  expect((await ws.trace('doubles', 0))[1]).toMatchObject({ note: expect.stringContaining('names no file') })
  await ws.remove('double')
  await ws.reset('make', { outputs: 'reset' })
  await lab.run(source)
  expect(await lab.count('numbers')).toBe(1)
  expect(await ws.trace('doubles', 0)).toMatchObject([{ note: expect.stringContaining('emptied by a reset') }])
})

test('a trail ends where retention has deleted history', async ({ lab, ws }) => {
  await lab.host(`export const numbers = defineStream({ name: 'numbers', retain: 'until-read' })\n${DOUBLE}`)
  await lab.feed('numbers', numbered(1))
  await eventually(async () => {
    expect(await ws.trace('doubles', 0)).toMatchObject([{ note: expect.stringContaining('retention has deleted') }])
  })
  await expect(ws.trace('numbers', 0)).rejects.toThrow('Retention has deleted offset 0')
})

test("a window's result leads to a record of its own, not one that was late, dead or filtered out", async ({ lab }) => {
  const visits = [
    visit('ann', 1),
    visit('Ann', 20),
    visit('bob', 30),
    visit('ann', 40, { bad: true }),
    visit('ann', 50, { robot: true }),
    visit('ann', 60),
    visit('ann', 10),
  ]
  const input = "{ stream: 'visits', key: ({ user }) => user.toLowerCase(), filter: { robot: { $ne: true } } }"
  await lab.run(reading(lab, 'visits', visits, 'lateness: 0') + counting("{ size: '1m' }", input))
  expect(await trailOf(lab, 'ann')).toMatchObject([
    { record: { count: 2 }, origin: { kind: 'window', key: 'ann', start: at(0), end: at(60) } },
    { stream: 'visits', offset: 1, origin: { line: 2 } },
  ])
})

test.for([
  ["{ gap: '30s' }", { kind: 'window', key: 'ann', end: at(50) }, 1],
  ["{ size: '1m', every: '15s' }", { kind: 'window', key: 'ann', start: at(-45), end: at(15) }, 2],
  ['{ count: 5 }', { kind: 'end', key: 'ann' }, 3],
] as const)('a result of the window %s leads to a record that is in it', async ([window, origin, line], { lab }) => {
  const visits = [visit('ann', 20), visit('ann', 1), visit('ann', 200), visit('bob', 5)]
  await lab.run(reading(lab, 'visits', visits) + counting(window))
  expect(await trailOf(lab, 'ann')).toMatchObject([{ origin }, { origin: { line } }])
})

test('a record written from outside, before its stream had a time, is found far back', async ({ lab, ws }) => {
  for (let second = 0; second < 20; second++) await ws.write('visits', [visit(second === 2 ? 'ann' : 'bob', second)])
  await lab.run(`export const visits = defineStream({ name: 'visits', time: 'at' })\n${counting("{ size: '1m' }")}`)
  expect(await trailOf(lab, 'ann')).toMatchObject([{}, { offset: 2, origin: { kind: 'outside' } }])
})

test("a timer's and an end's records name their key, and lead to a record of that key", async ({ lab, ws }) => {
  const visits = [visit('ann', 1), visit('bob', 2), visit('bob', 30), visit('ann', 100), visit('bob', 101)]
  await lab.run(`${reading(lab, 'visits', visits, 'lateness: 0')}
    export const watch = defineModule({
      name: 'watch', input: { stream: 'visits', key: 'user' }, output: ['results', 'ends'], state: () => ({ seen: 0 }),
      process(_, { state, meta, setTimer }) { if (state.seen++ === 0) setTimer(meta.time + 10_000) },
      onTimer: (_, { key, emitTo }) => emitTo('results', { user: key }),
      onEnd: ({ key, emitTo }) => key === 'ann' && emitTo('ends', {}),
    })`)
  expect(await trailOf(lab, 'ann')).toMatchObject([
    { origin: { kind: 'timer', key: 'ann', time: at(11) }, note: expect.stringContaining('is not stored') },
    { origin: { line: 1 } },
  ])
  expect(await ws.trace('ends', 0)).toMatchObject([{ origin: { kind: 'end', key: 'ann' } }, { origin: { line: 4 } }])
  await ws.reset('watch', { outputs: 'keep' })
  expect(await trailOf(lab, 'ann')).toMatchObject([{ note: expect.stringContaining('has been reset') }])
  await ws.remove('watch')
  expect(await trailOf(lab, 'ann')).toMatchObject([{ note: expect.stringContaining('has been removed') }])
})

test('what a join made for an unmatched record leads to that record', async ({ lab }) => {
  await lab.run(`${reading(lab, 'orders', [visit('ann', 1), visit('ann', 100)])}
    ${reading(lab, 'payments', [visit('ann', 101)])}
    export const pair = defineJoin({
      name: 'pair', left: { stream: 'orders', key: 'user' }, right: { stream: 'payments', key: 'user' },
      within: '10s', output: 'results', match() {}, unmatched: (order, { emit }) => emit(order),
    })`)
  expect(await trailOf(lab, 'ann')).toMatchObject([{}, { stream: 'orders', origin: { line: 1 } }])
})

test('a trail passes through an announcement', async ({ lab, ws }) => {
  const code = `export const tell = defineModule({
      name: 'tell', input: 'numbers', output: 'news', process: ({ n }, { announce }) => announce({ told: n }),
    })
    export const hear = defineModule({
      name: 'hear', input: 'news', output: 'heard', process() {}, onAnnounce: (news, { emit }) => emit(news),
    })`
  await lab.run(code, { numbers: numbered(2) })
  expect(await ws.trace('heard', 1)).toMatchObject([
    { origin: { kind: 'announcement', stream: 'news' } },
    { stream: 'news', offset: null, record: { told: 1 } },
    { stream: 'numbers', offset: 1 },
  ])
})

test('a record made from a batch does not claim one record as its cause', async ({ lab, ws }) => {
  const code = `export const sum = defineModule({
    name: 'sum', input: 'numbers', output: 'sizes', processBatch: (records, { emit }) => emit({ size: records.length }),
  })`
  await lab.run(code, { numbers: numbered(3) })
  expect(await ws.trace('sizes', 0)).toMatchObject([{ note: expect.stringContaining('a batch') }, { offset: 0 }])
})
