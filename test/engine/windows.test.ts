import { expect } from 'vitest'
import { ascending, ndjson, randomFrom, range, test } from './kit.js'
import {
  at,
  countWindows,
  disordered,
  listing,
  ordered,
  SECONDS,
  sessions,
  splitLate,
  T0,
  timed,
  timeWindows,
} from './time-jobs.js'

const READINGS = disordered(1, 600)
const { onTime, late } = splitLate(READINGS, 120)
const CLOSER = { key: 'closer', n: -1, at: T0 + 3_600_000 }

const KINDS = [
  { kind: 'tumbling', window: { size: 250 }, results: timeWindows(onTime, 250), late },
  { kind: 'sliding', window: { size: 250, every: 100 }, results: timeWindows(onTime, 250, 100), late },
  { kind: 'merging', window: { size: 160, every: 20 }, results: timeWindows(onTime, 160, 20), late },
  { kind: 'session', window: { gap: 70 }, results: sessions(onTime, 70), late },
  { kind: 'count', window: { count: 5, every: 2 }, results: countWindows(READINGS, 5, 2), late: [] },
]

test.for(KINDS)(
  '$kind windows and late records equal a plain loop with 1 and 3 instances, live and replayed',
  async ({ window, results, late }, { lab, ws }) => {
    const both = (name: string): string => listing(`${name}1`, window) + listing(`${name}3`, window, 'instances: 3')
    await lab.host(timed('lateness: 120') + both('live'))
    for (const part of range(6)) await lab.feed('in', READINGS.slice(part * 100, part * 100 + 100))
    await lab.feed('in', [CLOSER])
    await ws.add(lab.modules(both('replay'), 'replay.ts'))
    await lab.settle()
    for (const name of ['live1', 'live3', 'replay1', 'replay3']) {
      expect(ordered(await lab.read(`${name}-out`)), name).toEqual(results)
      expect(await lab.status(name)).toMatchObject({ late: late.length, dead: 0 })
      if (late.length > 0) expect((await lab.read(`${name}.late`)).sort((a, b) => a.n - b.n)).toEqual(late)
    }
  },
)

test('open windows of every kind survive rescales and a restart', async ({ lab, ws }) => {
  const host = await lab.host(timed('lateness: 120') + KINDS.map(({ kind, window }) => listing(kind, window)).join(''))
  await lab.feed('in', READINGS.slice(0, 200))
  await ws.write('in', READINGS.slice(200, 300))
  for (const { kind } of KINDS) await ws.scale(kind, 2)
  await lab.feed('in', READINGS.slice(300, 400))
  await host.stop()
  await ws.write('in', [...READINGS.slice(400), CLOSER])
  for (const { kind } of KINDS) await ws.scale(kind, 1)
  await ws.startHost()
  await lab.settle()
  for (const { kind, results } of KINDS) expect(ordered(await lab.read(`${kind}-out`)), kind).toEqual(results)
})

const fromFile = (options = ''): string =>
  `export const file = fileSource({ name: 'file', path: here('in.ndjson'), output: 'in', time: 'at', ${options} })\n`

test('a file that is newest first has no late records, and its end closes every window', async ({ lab }) => {
  const readings = range(20_000).map((n) => ({ key: `k${n % 50}`, n, at: T0 - n * 10 }))
  lab.file('in.ndjson', ndjson(readings))
  const result = await lab.run(fromFile() + SECONDS + listing('visits', { gap: 501 }))
  expect(result).toMatchObject({ finished: true, late: [], dead: [] })
  expect(ordered(await lab.read('seconds-out'))).toEqual(timeWindows(readings, 1000))
  expect(ordered(await lab.read('visits-out'))).toEqual(sessions(readings, 501))
})

test('a file with a lateness has late records, which a run reports', async ({ lab }) => {
  lab.file('in.ndjson', ndjson(READINGS))
  const result = await lab.run(fromFile('lateness: 120') + SECONDS)
  expect(result.late).toEqual([{ module: 'seconds', stream: 'seconds.late', count: late.length, first: late[0] }])
  expect(ordered(await lab.read('seconds-out'))).toEqual(timeWindows(onTime, 1000))
})

test('a stop leaves windows open, and the end of input closes them', async ({ lab }) => {
  const code = timed() + SECONDS
  const host = await lab.host(code)
  await lab.feed('in', at(0, 1000))
  await host.stop()
  expect(await lab.column('seconds-out', 'ns')).toEqual([[0]])
  await lab.run(code, { in: at(1500) })
  expect(await lab.column('seconds-out', 'ns')).toEqual([[0], [1000, 1500]])
})

test('a window that an end has closed is not given twice when its stream goes on', async ({ lab }) => {
  await lab.run(timed() + SECONDS, { in: at(100) })
  await lab.run(timed() + SECONDS, { in: at(200, 1000) })
  expect(await lab.column('seconds-out', 'ns')).toEqual([[100], [1000]])
  expect(await lab.column('seconds.late')).toEqual([200])
})

test("a result's time is the last of its window, so a window of results loses none", async ({ lab }) => {
  await lab.host(`${timed('lateness: 120')}${listing('small', { size: 100 }, 'instances: 3')}
    export const large = defineWindow({
      name: 'large', input: 'small-out', output: 'out', window: { size: '1s' },
      initial: () => 0, add: (sum, { ns }) => sum + ns.length, result: (sum, { start, emit }) => emit({ start, sum }),
    })`)
  for (const part of range(6)) await lab.feed('in', READINGS.slice(part * 100, part * 100 + 100))
  await lab.feed('in', [CLOSER])
  const expected = timeWindows(
    onTime.map((reading) => ({ ...reading, key: 'all' })),
    1000,
  )
  expect(await lab.read('out')).toEqual(expected.map(({ start, ns }) => ({ start, sum: ns.length })))
  for (const { time, record } of await lab.read('small-out', { meta: true })) expect(+time).toBe(record.end - 1)
})

test('windows before 1970, and windows with gaps between them, are aligned to the epoch', async ({ lab }) => {
  const readings = range(200, -100).map((n) => ({ key: 'a', n, at: n * 10 }))
  await lab.run(timed('time: ({ at }) => new Date(at)') + listing('hops', { size: 100, every: 300 }), { in: readings })
  expect(await lab.read('hops-out')).toEqual(timeWindows(readings, 100, 300))
})

test('a sliding window that merges gives what one that does not gives, whatever merge and result change', async ({
  lab,
}) => {
  const random = randomFrom(5)
  const readings = range(400).map((n) => ({ key: `k${n % 9}`, n, at: Math.floor(3000 * random() ** 3) - 500 }))
  const shapes = [
    [20, 10],
    [90, 30],
    [400, 4],
  ]
  const code = shapes.flatMap(([size, every]) =>
    ['', 'merge(a, b) { a.push(...b.splice(0)); return a }'].map((merge) => {
      const name = `${merge ? 'merged' : 'plain'}${size}`
      return `export const ${name} = defineWindow({
        name: '${name}', input: { stream: 'in', key: 'key' }, output: '${name}-out', window: { size: ${size}, every: ${every} },
        initial: () => [], add(ns, { n }) { ns.push(n); return ns },
        result: (ns, { key, start, end, emit }) => emit({ key, start, end, ns: ns.splice(0).sort((a, b) => a - b) }), ${merge}
      })\n`
    }),
  )
  lab.file('in.ndjson', ndjson(readings))
  await lab.run(fromFile().replace("'at'", '({ at }) => new Date(at)') + code.join(''))
  for (const [size, every] of shapes) {
    for (const name of [`plain${size}`, `merged${size}`]) {
      expect(ordered(await lab.read(`${name}-out`)), name).toEqual(timeWindows(readings, size!, every))
      expect(await lab.ws.state(name)).toEqual([])
    }
  }
})

const MERGING = `${timed()} export const sums = defineWindow({
  name: 'sums', input: 'in', output: 'out', window: { size: 200, every: 100 }, initial: () => [], add: (ns, { n }) => [...ns, n],
  merge(a, b) { if (b[0] === 200) throw new Error('merge'); return [...a, ...b] },
  result: (ns, { emit }) => emit({ ns }),
})`

test('a sliding window merges in order of time, and a merge that throws loses that window only', async ({ lab }) => {
  await lab.run(MERGING.replace('lateness: 0', 'lateness: 500'), { in: at(300, 100, 200, 0) })
  expect(await lab.column('out', 'ns')).toEqual([[0], [0, 100], [200, 300], [300]])
  expect(await lab.read('sums.dead')).toMatchObject([{ hook: 'merge', start: T0 + 100, end: T0 + 300 }])
})

test('an upgrade that takes merge from a sliding window is refused', async ({ lab, ws }) => {
  await ws.add(lab.modules(MERGING))
  await expect(ws.add(lab.modules(MERGING.replace(/merge\(.*/, '')))).rejects.toThrow('with "merge"')
})

test('add can tell its inputs apart, and may select no field', async ({ lab }) => {
  await lab.run(
    `${timed('', 'ups')}${timed('', 'downs')} export const votes = defineWindow({
      name: 'votes', input: ['ups', 'downs'].map((stream) => ({ stream, key: 'key', select: [] })), output: 'out',
      window: { size: '1s' }, initial: () => [],
      add: (seen, record, { isFrom, key, meta }) => [...seen, [meta.time % 1000, key, isFrom('ups'), record]],
      result: (seen, { emit }) => emit({ seen: seen.sort() }),
    })`,
    { ups: at(1), downs: at(2) },
  )
  expect(await lab.column('out', 'seen')).toEqual([
    [
      [1, 'a', true, {}],
      [2, 'a', false, {}],
    ],
  ])
})

test('a count window needs no time, and the end gives what is left', async ({ lab }) => {
  await lab.run(listing('threes', { count: 3 }), { in: at(...range(7)) })
  expect(await lab.column('threes-out', 'ns')).toEqual([[0, 1, 2], [3, 4, 5], [6]])
})

test('a record whose add throws is in none of its windows, and a result that throws is a dead letter', async ({
  lab,
}) => {
  await lab.run(
    `${timed()} export const sums = defineWindow({
      name: 'sums', input: 'in', output: 'out', window: { size: 200, every: 100 }, initial: () => ({ ns: [] }),
      add(total, { n }) { total.ns.push(n); if (n === 120 && total.ns[0] === 110) throw new Error('add'); return total },
      result({ ns }, { emit }) { emit({ ns }); if (ns.length === 1 && ns[0] === 0) throw new Error('result') },
    })`,
    { in: at(0, 110, 120, 130) },
  )
  expect(await lab.column('out', 'ns')).toEqual([
    [0, 110, 130],
    [110, 130],
  ])
  expect(await lab.read('sums.dead')).toMatchObject([
    { record: { n: 120 }, error: { message: 'add' } },
    { hook: 'result', start: T0 - 100, end: T0 + 100, total: { ns: [0] } },
  ])
})

test.for([
  { window: { size: 200, every: 100 }, adds: 1, sums: [13, 13] },
  { window: { size: 150, every: 100 }, adds: 2, sums: [13, 13] },
  { window: { gap: 100 }, adds: 1, sums: [13] },
])(
  "a sum in $window is kept when a record's last add throws, or gives what cannot be stored",
  async ({ window, adds, sums }, { lab }) => {
    await lab.host(`${timed()} let calls = 0
    export const sums = defineWindow({
      name: 'sums', input: 'in', output: 'out', window: ${JSON.stringify(window)}, initial: () => 0, merge: (a, b) => a + b,
      add(sum, { n }) {
        if (n === 3 && ++calls % ${adds} === 0) throw new Error('add')
        return n === 5 ? Symbol() : sum + n
      },
      result: (sum, { emit }) => emit({ sum }),
    })`)
    for (const times of [[1], [2, 3], [4, 5], [6, 5000]]) await lab.feed('in', at(...times))
    expect(await lab.column('out', 'sum')).toEqual(sums)
    expect(await lab.read('sums.dead')).toMatchObject([{ record: { n: 3 } }, { record: { n: 5 } }])
  },
)

test("a count window whose result throws loses that window only, not its key's later ones", async ({ lab }) => {
  await lab.run(
    `export const pairs = defineWindow({
      name: 'pairs', input: 'in', output: 'out', window: { count: 2 }, initial: () => [], add: (ns, { n }) => [...ns, n],
      result(ns, { emit }) { if (ns.includes(2)) throw new Error('no'); emit({ ns }) },
    })`,
    { in: at(...range(8)) },
  )
  expect(await lab.column('out', 'ns')).toEqual([
    [0, 1],
    [4, 5],
    [6, 7],
  ])
  expect(await lab.count('pairs.dead')).toBe(1)
})

test('an add that returns nothing is told to return the total', async ({ lab }) => {
  const { dead } = await lab.run(timed() + SECONDS.replace('[...ns, n]', '{ ns.push(n) }'), { in: at(0) })
  expect(dead[0]!.first.error.message).toContain('must return the total')
})

test('a filter that passes nothing of a batch still lets its time close windows', async ({ lab }) => {
  await lab.host(timed() + SECONDS.replace("key: 'key'", "key: 'key', filter: { n: { $lt: 1000 } }"))
  await lab.feed('in', at(1, 2))
  await lab.feed('in', at(5000))
  expect((await lab.column('seconds-out', 'ns')).map(ascending)).toEqual([[1, 2]])
})

test('a time window with no time upstream is refused', async ({ lab, ws }) => {
  lab.file('in.ndjson', ndjson(at(0)))
  for (const upstream of ['', fromFile().replace("time: 'at',", '')]) {
    await expect(ws.add(lab.modules(upstream + SECONDS))).rejects.toMatchObject({
      name: 'UsageError',
      message: expect.stringContaining('no "time" upstream'),
    })
  }
  expect(await ws.modules()).toEqual([])
})

test('an upgrade keeps open windows, and one that changes the window or takes its time away is refused', async ({
  lab,
  ws,
}) => {
  await lab.host(timed() + SECONDS)
  await lab.feed('in', at(1))
  await expect(ws.add(lab.modules(timed() + listing('seconds', { size: '2s' })))).rejects.toThrow('means nothing')
  await expect(
    ws.add(lab.modules(`${SECONDS} export const untimed = defineStream({ name: 'in', retain: '7d' })`)),
  ).rejects.toThrow('"time"')
  await ws.add(lab.modules(timed() + SECONDS.replace('[...ns, n]', '[...ns, n * 10]')))
  await lab.feed('in', at(2, 1000))
  expect(await lab.column('seconds-out', 'ns')).toEqual([[1, 20]])
})
