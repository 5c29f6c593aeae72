import { expect, test } from 'vitest'
import type { Fence } from '../../../dist/model/step.js'
import type { WorkflowRun } from '../../../dist/model/workflow.js'
import type { Store } from '../../../dist/store/store.js'
import { change, claim, commit, contentsOf, headOf, runtimeOf, start, stateOf, statusesOf, write } from './actions.js'
import type { Fresh } from './contract.js'
import { bytes, inputSpec, moduleSpec, progress, records, step, textOf } from './samples.js'

const UNPLACED = {
  terminated: false,
  placement: null,
  home: null,
  build: expect.any(String),
  redriven: { dead: 0, shed: 0 },
  ranks: [],
  instances: [],
}

/** Runs the module `a` until it has output, state and an end, and has terminated. */
async function runToEnd(store: Store): Promise<Fence> {
  const fence = await start(store, 'a')
  await commit(
    store,
    step(fence, 1, {
      appends: [records('x')],
      delta: { stateVersion: 1, slots: [1], bytes: bytes('delta') },
      snapshots: [{ stateVersion: 1, slot: 2, chunks: [bytes('snapshot')] }],
      local: bytes('local'),
      terminates: true,
      progress: progress({ status: 'ended', endMark: 3, finished: true }),
    }),
  )
  return fence
}

function workflowRun(name: string, fields: Partial<WorkflowRun> = {}): WorkflowRun {
  return {
    ...{ name, code: 'bundle', file: `${name}.ts`, directory: '.', args: '{}', generation: 1, machine: 'here' },
    ...{ state: 'running', known: '', reads: [], printed: [], startedAt: 1, advancedAt: 2, earlierMs: 0.5 },
    outline: { name, activities: [], collections: [], demands: [], env: [] },
    cluster: { nodes: 2, manyMachines: false },
    ...fields,
  }
}

export function catalogContract(fresh: Fresh): void {
  test('a change raises the version, and modules and streams are added or replaced', async () => {
    const { store } = await fresh()
    await change(store, { modules: [moduleSpec('b'), moduleSpec('a')], streams: [{ name: 's', code: 'schema' }] })
    await change(store, {
      modules: [moduleSpec('b', { paused: true })],
      streams: [{ name: 's', structure: { n: 'number' } }],
    })
    expect((await store.view()).catalog).toEqual({
      version: 2,
      modules: [moduleSpec('a'), moduleSpec('b', { paused: true })],
      streams: [{ name: 's', structure: { n: 'number' } }],
    })
  })

  test('of two changes to one version, one holds and the other changes nothing', async () => {
    const { store, open } = await fresh()
    const other = await open()
    const held = await Promise.all([
      store.changeCatalog({ version: 0, modules: [moduleSpec('a')] }),
      other.changeCatalog({ version: 0, modules: [moduleSpec('b')] }),
    ])
    expect(held.toSorted()).toEqual([false, true])
    expect((await store.view()).catalog).toEqual({
      version: 1,
      modules: [moduleSpec(held[0] ? 'a' : 'b')],
      streams: [],
    })
  })

  test('a bundle stays while a module or a stream names it', async () => {
    const { store } = await fresh()
    await change(store, {
      code: { shared: bytes('code'), unnamed: bytes('x') },
      modules: [moduleSpec('a', { code: 'shared' })],
      streams: [{ name: 'plain' }],
    })
    expect(await store.code('shared')).toEqual(bytes('code'))
    expect(await store.code('unnamed')).toBeUndefined()
    await change(store, { remove: ['a'], streams: [{ name: 's', code: 'shared' }] })
    expect(await store.code('shared')).toEqual(bytes('code'))
    await change(store, { streams: [{ name: 's' }] })
    expect(await store.code('shared')).toBeUndefined()
  })

  test('every stream that was written, declared or ever named has a head, by name', async () => {
    const { store } = await fresh()
    await write(store, 'written', ['x'])
    await change(store, { modules: [moduleSpec('m', { inputs: [inputSpec('in')] })], streams: [{ name: 'declared' }] })
    await change(store, { remove: ['m'] })
    expect((await store.view()).heads.map(({ stream }) => stream)).toEqual([
      'declared',
      'in',
      'm.dead',
      'out',
      'written',
    ])
    expect(await headOf(store, 'in')).toEqual({
      stream: 'in',
      seq: 0,
      offset: 0,
      bytes: 0,
      ended: false,
      storedAt: null,
      watermark: null,
      firstSeq: 0,
      firstOffset: 0,
      producers: [],
      outside: null,
    })
  })

  test('each module has a runtime, by name, with no placement and no instances at first', async () => {
    const { store } = await fresh()
    await change(store, { modules: [moduleSpec('b'), moduleSpec('a')] })
    expect((await store.view()).modules).toEqual(['a', 'b'].map((name) => ({ name, ...UNPLACED })))
  })

  test('a replaced module keeps its claim, is active where it is new, and leaves other streams', async () => {
    const { store } = await fresh()
    const fence = await start(store, 'a', { outputs: ['kept', 'dropped'] })
    await commit(store, step(fence, 1, { progress: progress({ status: 'ended', endMark: 1 }) }))
    await change(store, { modules: [moduleSpec('a', { outputs: ['kept', 'new'] })] })
    const statuses = await Promise.all(['kept', 'dropped', 'new', 'a.dead'].map((stream) => statusesOf(store, stream)))
    expect(statuses).toEqual([{ a: 'ended' }, {}, { a: 'active' }, { a: 'ended' }])
    expect(await commit(store, step(fence, 2))).toEqual(['committed'])
  })

  test('a removed module loses its claim, instances, state and place as a producer, and its streams stay', async () => {
    const { store } = await fresh()
    const fence = await runToEnd(store)
    await change(store, { remove: ['a'] })
    expect(await store.view()).toMatchObject({ catalog: { modules: [] }, modules: [] })
    expect(await commit(store, step(fence, 2))).toEqual(['refused'])
    expect(await statusesOf(store)).toEqual({})
    expect(await contentsOf(store)).toEqual(['x', '<end>'])

    await change(store, { modules: [moduleSpec('a')] })
    expect(await runtimeOf(store, 'a')).toEqual({ name: 'a', ...UNPLACED })
    expect(await claim(store, 'a')).toMatchObject({ terminated: false, progress: { endMark: 0 }, local: undefined })
    expect(await stateOf(store, 'a')).toEqual({ snapshots: [], deltas: [] })
  })

  test('a reset module starts from nothing, and passes its first end on again', async () => {
    const { store } = await fresh()
    const fence = await runToEnd(store)
    await change(store, { reset: ['a'] })
    expect(await runtimeOf(store, 'a')).toEqual({ name: 'a', ...UNPLACED })
    expect(await commit(store, step(fence, 2))).toEqual(['refused'])
    expect(await stateOf(store, 'a')).toEqual({ snapshots: [], deltas: [] })
    expect(await statusesOf(store)).toEqual({ a: 'active' })

    await commit(
      store,
      step(await start(store, 'a'), 1, {
        appends: [records('y')],
        progress: progress({ status: 'ended', endMark: 1 }),
      }),
    )
    expect(await contentsOf(store)).toEqual(['x', '<end>', 'y', '<end>'])
  })

  test('a revived module loses its claim and its termination, and keeps its place and state', async () => {
    const { store } = await fresh()
    const fence = await runToEnd(store)
    await change(store, { revive: ['a'] })
    expect(await commit(store, step(fence, 2))).toEqual(['refused'])
    expect(await statusesOf(store)).toEqual({ a: 'active' })
    expect(await claim(store, 'a', 'other')).toMatchObject({
      terminated: false,
      progress: progress({ endMark: 3 }),
      local: bytes('local'),
    })
    expect(await stateOf(store, 'a')).toMatchObject({ snapshots: [{ slot: 2 }], deltas: [{ slots: [1] }] })
  })

  test('a cleared stream starts again from 0, with its producers and without its idempotency keys', async () => {
    const { store } = await fresh()
    const fence = await start(store, 'a')
    await write(store, 'other', ['kept'])
    await write(store, 'out', ['x'], 'key')
    await commit(store, step(fence, 1, { progress: progress({ status: 'ended', endMark: 1, watermark: 9 }) }))
    await change(store, { clear: ['out'] })
    expect(await headOf(store)).toMatchObject({
      seq: 0,
      offset: 0,
      bytes: 0,
      ended: false,
      storedAt: null,
      watermark: null,
      producers: [{ module: 'a' }],
    })
    expect(await write(store, 'out', ['y'], 'key')).toEqual({ offset: 0, count: 1, repeated: false })
    expect([await contentsOf(store), await contentsOf(store, 'other')]).toEqual([['y', '<idle>'], ['kept']])
  })

  test('a reader can tell a cleared stream from the one that it was reading', async () => {
    const { store } = await fresh()
    await write(store, 'out', ['x'])
    await change(store, { clear: ['out'] })
    await write(store, 'out', ['y'])
    expect((await headOf(store)).clears).toBe(1)
    expect([await store.read('out', 0, 1, 0), await store.read('out', 0, 1, 1)]).toMatchObject([[], [{ seq: 0 }]])
  })

  test('a dropped stream goes with its producer, and one of the same name starts from nothing', async () => {
    const { store } = await fresh()
    await commit(store, step(await start(store, 'a'), 1, { appends: [records('x')] }))
    await write(store, 'other', ['kept'])
    await write(store, 'out', ['y'], 'key')
    await change(store, { remove: ['a'], drop: ['out', 'a.dead'] })
    expect((await store.view()).heads.map(({ stream }) => stream)).toEqual(['other'])
    expect(await write(store, 'out', ['z'], 'key')).toEqual({ offset: 0, count: 1, repeated: false })
    expect([await contentsOf(store), await contentsOf(store, 'other')]).toEqual([['z'], ['kept']])

    await change(store, { drop: ['out'], modules: [moduleSpec('b')] })
    expect(await headOf(store)).toMatchObject({ offset: 0, bytes: 0, producers: [{ module: 'b' }] })
  })

  test("workflows' runs are added, replaced and forgotten, and keep their code until then", async () => {
    const { store } = await fresh()
    await change(store, { workflows: [workflowRun('b'), workflowRun('a')], code: { bundle: bytes('code') } })
    await change(store, { workflows: [workflowRun('b', { state: 'done' })] })
    expect((await store.view()).catalog.workflows).toEqual([workflowRun('a'), workflowRun('b', { state: 'done' })])
    await change(store, { forget: ['a'] })
    expect((await store.view()).catalog.workflows).toMatchObject([{ name: 'b' }])
    expect(textOf((await store.code('bundle'))!)).toBe('code')
    await change(store, { forget: ['b'] })
    expect((await store.view()).catalog).toStrictEqual({ version: 4, modules: [], streams: [] })
    expect(await store.code('bundle')).toBeUndefined()
  })

  test('names that the catalog does not hold are passed over', async () => {
    const { store } = await fresh()
    await change(store, { remove: ['a'], reset: ['b'], revive: ['c'], clear: ['d'], drop: ['e'], forget: ['f'] })
    expect(await store.view()).toMatchObject({ heads: [], modules: [] })
  })
}
