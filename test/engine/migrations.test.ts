import { expect } from 'vitest'
import { byKey, countedByKey, counter, keyed } from './jobs.js'
import { test } from './kit.js'
import { at, T0, timed } from './time-jobs.js'

/** The counter with its state in another shape. */
const reshaped = (options: string): string =>
  counter(options).replace('{ count: 0 }', '{ seen: { total: 0 } }').replace('++state.count', '++state.seen.total')
const MIGRATE = 'migrate: ({ count }) => ({ seen: { total: count } }),'

test('migrate brings every key up once, also over a restart and a rescale', async ({ lab, ws }) => {
  const host = await lab.host(counter('instances: 2'))
  await lab.feed('in', keyed(100, 50))
  await ws.add(lab.modules(reshaped(`instances: 2, version: 2, ${MIGRATE}`)))
  await lab.feed('in', keyed(10, 50, 100))
  expect(await ws.state('count', 'k49')).toEqual({ seen: { total: 2 } })
  await host.stop()
  await ws.scale('count', 3)
  await ws.startHost()
  await lab.feed('in', keyed(90, 50, 110))
  expect(byKey(await lab.read('out'))).toEqual(countedByKey(200, 50))
})

test('migrate is told the version that the state has, when one in between never ran', async ({ lab, ws }) => {
  await lab.run(counter(), { in: keyed(3, 1) })
  await ws.add(lab.modules(reshaped(`version: 2, ${MIGRATE}`)))
  await lab.run(
    counter('version: 3, migrate: (state, from) => ({ count: from === 1 ? state.count : state.seen.total, from })'),
    { in: keyed(1, 1, 3) },
  )
  expect(await ws.state('count', 'k0')).toEqual({ count: 4, from: 1 })
})

test('an upgrade that would strand state is refused, and the old code runs on', async ({ lab, ws }) => {
  await lab.host(counter('version: 2'))
  await lab.feed('in', keyed(10, 5))
  const refused = [
    [reshaped('version: 3'), 'migrate(state, from)'],
    [reshaped('version: 1'), 'newer'],
    [counter('version: 2').replace("key: 'key'", "key: 'n'"), 'while it has state'],
    [reshaped("version: 3, migrate() { throw new Error('a bug') }"), 'a bug'],
    [reshaped('version: 3, migrate(state) { state.seen = 1 }'), 'must return the new state'],
    [reshaped('version: 3, migrate: () => ({ seen() {} })'), 'state.seen'],
  ]
  for (const [code, message] of refused) await expect(ws.add(lab.modules(code!)), message).rejects.toThrow(message)
  await lab.feed('in', keyed(10, 5, 10))
  expect(byKey(await lab.read('out'))).toEqual(countedByKey(20, 5))
})

test('with a migration, the field that holds the key may be renamed', async ({ lab, ws }) => {
  await lab.host(counter('instances: 3'))
  await lab.feed('in', keyed(10, 5))
  await ws.add(lab.modules(reshaped(`instances: 3, version: 2, ${MIGRATE}`).replace("key: 'key'", "key: 'id'")))
  await lab.feed(
    'in',
    keyed(10, 5, 10).map((record) => ({ ...record, id: record.key })),
  )
  expect(byKey(await lab.read('out'))).toEqual(countedByKey(20, 5))
})

test('timers outlast a migration, and see the new state', async ({ lab, ws }) => {
  const alarm = (options: string): string => `${timed()} export const alarm = defineModule({
    name: 'alarm', input: { stream: 'in', key: 'key' }, output: 'out', state: () => ({ shape: 1 }), ${options}
    process: (_, { meta, setTimer }) => setTimer(meta.time + 100), onTimer: (_, { state, emit }) => emit(state),
  })`
  await lab.host(alarm(''))
  await lab.feed('in', at(0))
  await ws.add(lab.modules(alarm('version: 2, migrate: ({ shape }) => ({ shape: shape + 1 }),')))
  await lab.feed('in', [{ key: 'b', at: T0 + 100 }])
  expect(await lab.read('out')).toEqual([{ shape: 2 }])
})
