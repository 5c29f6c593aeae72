import { expect } from 'vitest'
import { byKey, countedByKey, counter, keyed } from './jobs.js'
import { numbered, range, test } from './kit.js'

test('state with Map, Set, Date, bigint and typed arrays survives a restart', async ({ lab, ws }) => {
  const code = `export const rich = defineModule({
    name: 'rich', input: 'in',
    state: () => ({ map: new Map(), set: new Set(), at: new Date(0), big: 2n ** 64n, floats: new Float64Array(2), none: undefined }),
    process({ n }, { state }) {
      state.map.set(n, new Set([n])); state.set.add('\\ud800' + n); state.at.setTime(state.at.getTime() + 1)
      state.big++; state.floats[n] = n + 0.5
    },
  })`
  await lab.run(code, { in: [{ n: 0 }] })
  await lab.run(code, { in: [{ n: 1 }] })
  const state = {
    map: new Map([0, 1].map((n) => [n, new Set([n])])),
    set: new Set(['\ud8000', '\ud8001']),
    at: new Date(2),
    big: 2n ** 64n + 2n,
    floats: new Float64Array([0.5, 1.5]),
    none: undefined,
  }
  expect(await ws.state('rich')).toStrictEqual([{ key: null, state }])
})

test.for([
  ['synchronous', '', ''],
  ['concurrent', 'async', 'concurrency: 4,'],
])(
  'state that cannot be stored fails its %s call at once, naming the path',
  async ([, async, options], { lab, ws }) => {
    await lab.run(
      `class Point {}
    export const keep = defineModule({
      name: 'keep', input: { stream: 'in', key: ({ n }) => n % 2 }, output: 'out', state: () => ({ ns: [], inner: {} }), ${options}
      ${async} process({ n }, { state, emit }) {
        state.ns.push(n)
        if (n === 2) state.inner.call = () => 1
        if (n === 3) state.inner.points = new Map([['a', new Point()]])
        if (n === 5) state.inner.self = state
        emit({ n })
      },
    })`,
      { in: numbered(8) },
    )
    expect(await lab.column('out')).toEqual([0, 1, 4, 6, 7])
    expect((await ws.state('keep')).map(({ state }) => state)).toEqual([
      { ns: [0, 4, 6], inner: {} },
      { ns: [1, 7], inner: {} },
    ])
    expect((await lab.column('keep.dead', 'error')).map(({ message }) => message)).toEqual([
      expect.stringContaining('state.inner.call is a function'),
      expect.stringContaining('state.inner.points.a is an instance of Point'),
      expect.stringMatching(/^state\.inner\.self.*contains itself/),
    ])
  },
)

test('clearState forgets a key for good, and its next record starts afresh', async ({ lab, ws }) => {
  const code = `export const count = defineModule({
    name: 'count', input: { stream: 'in', key: 'key' }, state: () => ({ count: 0 }),
    process({ clear }, { state, clearState }) { state.count++; if (clear) clearState() },
  })`
  await lab.run(code, { in: [{ key: 'a' }, { key: 'b' }, { key: 'c' }, { key: 'c', clear: true }, { key: 'c' }] })
  await lab.run(code, {
    in: [
      { key: 'a', clear: true },
      { key: 'b', clear: true },
    ],
  })
  await lab.run(code, { in: [{ key: 'b' }] })
  expect(await ws.state('count')).toEqual([
    { key: 'b', state: { count: 1 } },
    { key: 'c', state: { count: 1 } },
  ])
})

test('any number of instances takes over the state that another number left', async ({ lab, ws }) => {
  const counts = [1, 5, 2, 3]
  for (const [round, instances] of counts.entries()) {
    await lab.run(counter(`instances: ${instances}`), { in: keyed(1000, 400, round * 1000) })
  }
  expect(byKey(await lab.read('out'))).toEqual(countedByKey(4000, 400))
  expect(await ws.state('count', 'k399')).toEqual({ count: 10 })
})

test('a key that was cut from a large string does not keep that string alive', async ({ lab }) => {
  await lab.run(
    `import v8 from 'node:v8'
    import vm from 'node:vm'
    const cut = (n) => (n + ' is cut from a text' + 'x'.repeat(500_000)).slice(0, 20)
    const by = (name, key) => defineModule({
      name, input: { stream: 'in', key }, output: 'out', state: () => ({}), process() {},
      onEnd({ key, emit }) {
        if (!String(key).startsWith('0 ')) return
        v8.setFlagsFromString('--expose-gc')
        vm.runInNewContext('gc')()
        emit({ heapBytes: v8.getHeapStatistics().used_heap_size })
      },
    })
    export const both = [by('text', ({ n }) => cut(n)), by('list', ({ n }) => [cut(n)])]`,
    { in: numbered(200) },
  )
  // The texts come to 100 MB.
  const heaps = await lab.column('out', 'heapBytes')
  expect(heaps).toHaveLength(2)
  expect(Math.max(...heaps)).toBeLessThan(40e6)
})

test('what a restart reads follows the size of the state, not the length of history', async ({ lab, ws }) => {
  const host = await lab.host(`export const keep = defineModule({
    name: 'keep', input: { stream: 'in', key: 'key' }, state: () => ({ count: 0, text: '' }),
    process({ n }, { state }) { state.count++; state.text = String(n).padEnd(2000) },
  })`)
  // 100 kB of state, written 100 times over, and a key that is never written again.
  await lab.feed('in', [{ key: 'early', n: 0 }])
  for (const round of range(100))
    await lab.feed(
      'in',
      keyed(50, 50, round * 50).map((record) => ({ ...record, text: `${record.n}`.padEnd(500) })),
    )
  await host.stop()

  let bytes = 0
  const again = await lab.open((real) => ({
    async loadState(module, slots) {
      const state = await real.loadState(module, slots)
      for (const part of [
        ...state.snapshots.flatMap(({ chunks }) => chunks),
        ...state.deltas.map((delta) => delta.bytes),
      ])
        bytes += part.length
      return state
    },
    async read(...args) {
      const entries = await real.read(...args)
      for (const entry of entries) bytes += entry.bytes.length
      return entries
    },
  }))
  await again.startHost()
  await lab.feed('in', [
    { key: 'early', n: 1 },
    { key: 'k7', n: 1 },
  ])
  expect([await ws.state('keep', 'early'), await ws.state('keep', 'k7')]).toMatchObject([{ count: 2 }, { count: 101 }])
  expect(bytes).toBeGreaterThan(100e3)
  expect(bytes).toBeLessThan(1e6)
})

test('state says which module has none, and which name was meant', async ({ lab, ws }) => {
  await ws.add(
    lab.modules(`${counter()}\nexport const plain = defineModule({ name: 'plain', input: 'in', process() {} })`),
  )
  expect(await ws.state('count')).toEqual([])
  await expect(ws.state('plain')).rejects.toThrow('has no "state"')
  await expect(ws.state('cuont')).rejects.toThrow('Did you mean "count"?')
})
