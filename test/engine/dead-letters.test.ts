import { expect } from 'vitest'
import { numbered, range, test } from './kit.js'

// Each is copied in another way before a call: field by field, deeply, or not at all.
const STATES = {
  flat: { first: '{ count: 0 }', change: 'state.count++; state["saw" + (n % 7)] = n' },
  nested: {
    first: '{ count: 0, inner: { last: [], at: new Date(0) }, seen: new Set(), bytes: new Uint8Array(2) }',
    change:
      'state.count++; state.inner.last[0] = n; state.inner.at.setTime(n); state.seen.add(n % 7); state.bytes[0] += n',
  },
  large: {
    first: '{ count: 0, all: new Map(Array.from({ length: 5000 }, (_, n) => [n, n])) }',
    change: 'state.count++; state.all.set(n, "changed")',
  },
}
const CALLS = {
  synchronous: ['', '', ''],
  async: ['async', 'await null', ''],
  concurrent: ['async', 'await sleep(n % 2)', 'concurrency: 4,'],
}
const fails = (n: number): boolean => n === 0 || n === 31 || n === 34 || n % 17 === 9 || n === 59

test.for(Object.keys(CALLS) as (keyof typeof CALLS)[])(
  'a record that throws (%s) leaves no trace in flat, nested or large state, nor in the output',
  async (kind, { lab, ws }) => {
    const [async, pause, options] = CALLS[kind]
    const modules = Object.entries(STATES).map(
      ([name, { first, change }]) => `export const ${name} = defineModule({
        name: '${name}', input: { stream: 'in', key: ({ n }) => n % 3 }, output: '${name}-out', ${options}
        state: () => (${first}),
        ${async} process({ n, bad }, { state, emit }) {
          ${change}
          emit({ n, count: state.count })
          ${pause}
          if (bad) throw new RangeError('no ' + n)
        },
      })`,
    )
    await lab.run(modules.join('\n'), { in: range(60).map((n) => ({ n, bad: fails(n) })) })
    for (const [name, { first, change }] of Object.entries(STATES)) {
      const states = range(3).map((key) => ({ key, state: new Function(`return ${first}`)() }))
      const out = range(60)
        .filter((n) => !fails(n))
        .map((n) => {
          const { state } = states[n % 3]!
          new Function('state', 'n', change)(state, n)
          return { n, count: state.count }
        })
      expect(await lab.read(`${name}-out`), name).toEqual(out)
      expect(await ws.state(name), name).toEqual(states)
      expect(await lab.read(`${name}.dead`), name).toMatchObject(
        range(60)
          .filter(fails)
          .map((n) => ({ record: { n }, error: { name: 'RangeError', message: `no ${n}` }, stream: 'in', offset: n })),
      )
    }
  },
)

test('a record that throws takes back its announcement, clearState and terminate, and makes no state for a new key', async ({
  lab,
  ws,
}) => {
  await lab.run(
    `export const wild = defineModule({
      name: 'wild', input: { stream: 'in', key: 'key' }, output: ['a', 'b'], state: () => ({ count: 0 }),
      process({ n, bad }, ctx) {
        ctx.state.count++
        ctx.emitTo('a', { n })
        if (!bad) return
        ctx.announce({ n }); ctx.emitTo('b', { n }); ctx.clearState(); ctx.terminate()
        throw new Error('no')
      },
    })
    export const hear = defineModule({ name: 'hear', input: 'a', output: 'heard', process() {}, onAnnounce(record, { emit }) { emit(record) } })`,
    {
      in: [
        { key: 'x', n: 0 },
        { key: 'x', n: 1, bad: true },
        { key: 'y', n: 2, bad: true },
        { key: 'x', n: 3 },
      ],
    },
  )
  expect([await lab.column('a'), await lab.column('b'), await lab.column('heard')]).toEqual([[0, 3], [], []])
  expect(await ws.state('wild')).toEqual([{ key: 'x', state: { count: 2 } }])
})

test('a record that throws after more output than a step may hold leaves none of it', async ({ lab }) => {
  await lab.run(
    `export const flood = defineModule({ name: 'flood', input: 'in', output: 'out', process({ n }, { emit }) {
      emit({ n })
      if (n !== 1) return
      for (let part = 0; part < 30; part++) emit({ n, text: part + 'x'.repeat(1 << 20) })
      throw new Error('too late')
    } })`,
    { in: numbered(3) },
  )
  expect(await lab.read('out')).toEqual([{ n: 0 }, { n: 2 }])
})

test("a dead letter holds the record as it was stored, and a stack that starts at the user's line", async ({ lab }) => {
  const helper = lab.file(
    'lib/check.ts',
    'interface Gone { a: 1 }\n\nexport function check(n: number): void {\n  throw new Error(import.meta.url && "bad")\n}\n',
  )
  const { dead } = await lab.run(
    `import { check } from './lib/check.js'
    type AlsoGone = { b: 2 }
    export const strict = defineModule({ name: 'strict', input: { stream: 'in', select: ['n'] }, process(record) {
      record.n = 99
      check(record.n)
    } })`,
    { in: [{ n: 1, other: 'kept' }] },
  )
  expect(dead).toMatchObject([
    { module: 'strict', stream: 'strict.dead', count: 1, first: { record: { n: 1, other: 'kept' } } },
  ])
  const [message, ...frames] = dead[0]!.first.error.stack.split('\n')
  expect(message).toBe('Error: bad')
  expect(frames).toEqual([
    expect.stringContaining(`${helper}:4:`),
    expect.stringContaining(`${lab.path('modules.ts')}:6:`),
  ])
})

test('whatever is thrown makes a dead letter', async ({ lab }) => {
  await lab.run(
    `const loop = {}; loop.loop = loop
    const thrown = ['text', undefined, null, { code: 7 }, loop, Symbol('s'), new Error('x'.repeat(2e7)), { toJSON() {} }]
    export const odd = defineModule({ name: 'odd', input: 'in', process({ n }) {
      const overflow = () => overflow() + 1
      throw n < thrown.length ? thrown[n] : overflow()
    } })`,
    { in: numbered(9) },
  )
  const letters = await lab.read('odd.dead')
  expect(letters).toMatchObject(range(9).map((n) => ({ record: { n }, error: { message: expect.any(String) } })))
  expect([0, 3].map((n) => letters[n]!.error.message)).toEqual(['text', '{"code":7}'])
})

test('an emitted value that cannot be stored is a dead letter that names its path', async ({ lab }) => {
  await lab.run(
    `export const bad = defineModule({ name: 'bad', input: 'in', output: 'out', process({ n }, { emit }) {
      emit(n === 1 ? { n, list: [{ seen: new Set() }] } : n === 2 ? { n, text: 'x'.repeat(9 << 20) } : { n })
    } })`,
    { in: numbered(4) },
  )
  expect(await lab.column('out')).toEqual([0, 3])
  expect((await lab.column('bad.dead', 'error')).map(({ message }) => message)).toEqual([
    expect.stringContaining('record.list[0].seen is an instance of Set'),
    expect.stringContaining('larger than 8 MiB'),
  ])
})

test('a throwing onAnnounce or onEnd is a dead letter that names the hook, and leaves no trace', async ({
  lab,
  ws,
}) => {
  await lab.run(
    `export const speak = defineModule({ name: 'speak', input: 'in', output: 'middle', process(record, ctx) { ctx.announce(record); ctx.emit(record) } })
    export const hear = defineModule({
      name: 'hear', input: { stream: 'middle', key: 'n' }, output: 'out', state: () => ({ ended: false }), broadcastState: () => ({ heard: [] }),
      onAnnounce({ n }, { broadcastState }) { broadcastState.heard.push(n); if (n === 0) throw new Error('deaf') },
      process() {},
      onEnd({ key, state, broadcastState, emit }) { state.ended = true; emit(broadcastState); if (key === 0) throw new Error('endless') },
    })`,
    { in: numbered(2) },
  )
  expect(await lab.read('out')).toEqual([{ heard: [1] }])
  expect(await lab.read('hear.dead')).toMatchObject([
    { hook: 'onAnnounce', record: { n: 0 } },
    { hook: 'onEnd', key: 0 },
  ])
  expect((await ws.state('hear')).map(({ state }) => state.ended)).toEqual([false, true])
})

test('a broadcast record that throws leaves no trace in large broadcast state', async ({ lab }) => {
  await lab.run(
    `export const table = defineModule({
      name: 'table', input: { stream: 'in', broadcast: true }, output: 'out', broadcastState: () => ({ all: [] }),
      process({ n }, { broadcastState }) { broadcastState.all.push(n); if (n === 150) throw new Error('no') },
      onEnd({ broadcastState, emit }) { emit(broadcastState) },
    })`,
    { in: numbered(200) },
  )
  expect(await lab.read('out')).toEqual([{ all: range(200).filter((n) => n !== 150) }])
})

test('calls that run again, because large state was undone, still take effect once', async ({ lab, ws }) => {
  const records = range(40).map((n) => (n % 2 ? { n, key: 'hot', bad: n % 8 === 7 } : { n, key: 'other' }))
  await lab.run(
    `export const large = defineModule({
      name: 'large', input: { stream: 'in', key: 'key' }, output: 'out', state: () => ({ all: Array(100).fill(0) }),
      process({ n, bad }, { state, emit }) { state.all[0]++; emit({ n }); if (bad) throw new Error('no') },
    })`,
    { in: records },
  )
  expect(await lab.column('out')).toEqual(range(40).filter((n) => n % 8 !== 7))
  expect((await ws.state('large')).map(({ state }) => state.all[0])).toEqual([15, 20])
  expect(await lab.count('large.dead')).toBe(5)
})

test('a module may read the dead letters of another', async ({ lab }) => {
  await lab.run(
    `export const half = defineModule({ name: 'half', input: 'in', process({ n }) { if (n % 2) throw new Error('odd') } })
    export const mend = defineModule({ name: 'mend', input: 'half.dead', output: 'out', process({ record }, { emit }) { emit(record) } })`,
    { in: numbered(6) },
  )
  expect(await lab.column('out')).toEqual([1, 3, 5])
})

test('a record at the limits of size and nesting is whole in its dead letter', async ({ lab }) => {
  const nested = (depth: number): object => (depth === 1 ? {} : { in: nested(depth - 1) })
  const record = { ...nested(100), text: 'x'.repeat(8 * 2 ** 20 - 1000) }
  await lab.run(
    `export const no = defineModule({ name: 'no', input: 'in', process() { throw new Error('no'.repeat(5000)) } })`,
    { in: [record] },
  )
  expect(JSON.stringify(await lab.column('no.dead', 'record')) === JSON.stringify([record])).toBe(true)
})
