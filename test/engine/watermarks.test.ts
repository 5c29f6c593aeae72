import { setTimeout as sleep } from 'node:timers/promises'
import { expect, vi } from 'vitest'
import { eventually, type Lab, ndjson, range, test } from './kit.js'
import { at, listing, ordered, SECONDS, T0, timed, timeWindows } from './time-jobs.js'

/** A live source that yields the readings in the files `<name>-0`, `<name>-1`, … as they appear. */
const live = (name: string, options = "idle: '1h'"): string => `export const ${name} = defineSource({
  name: '${name}', output: 'in', time: 'at', lateness: 0, ${options},
  async *read({ position = 0, signal }) {
    while (!signal.aborted) {
      const path = here('${name}-' + position)
      const text = fs.existsSync(path) && fs.readFileSync(path, 'utf8')
      if (text) yield { records: JSON.parse(text), position: ++position }
      else await sleep(5)
    }
  },
})\n`

async function give(lab: Lab, file: string, records: object[]): Promise<void> {
  const before = await lab.count('in')
  lab.file(file, JSON.stringify(records))
  await eventually(async () => expect(await lab.count('in')).toBe(before + records.length))
  await lab.settle()
}

const watermarkOf = async (lab: Lab): Promise<number | null> => {
  const { watermark } = await lab.status('seconds')
  return watermark && +watermark - T0
}
const closed = (lab: Lab): Promise<number[][]> => lab.column('seconds-out', 'ns')

test("a stream's watermark is the lowest of its producers', and never goes back", async ({ lab, ws }) => {
  await lab.host(live('fast') + live('slow') + SECONDS)
  await give(lab, 'fast-0', at(1, 9000))
  expect(await watermarkOf(lab)).toBeNull()
  await give(lab, 'slow-0', at(2, 1500))
  expect(await watermarkOf(lab)).toBe(1500)
  expect(await closed(lab)).toEqual([[1, 2]])

  await ws.add(lab.modules(live('newcomer'), 'newcomer.ts'))
  await give(lab, 'newcomer-0', at(3))
  expect(await watermarkOf(lab)).toBe(1500)
  expect(await lab.column('seconds.late')).toEqual([3])
})

test('an instance that is behind holds back the watermark of its module', async ({ lab, ws }) => {
  await lab.host(`${timed('lateness: 0', 'raw')}${SECONDS}
    export const relay = defineModule({
      name: 'relay', input: 'raw', output: 'in', instances: 3,
      async process(record, { emit, rank }) { if (rank === 1) await gate('go'); emit(record) },
    })`)
  const readings = at(...range(90).map((n) => n * 100))
  for (const part of range(9)) await ws.write('raw', readings.slice(part * 10, part * 10 + 10))
  await eventually(async () => expect(await lab.count('in')).toBeGreaterThan(20))
  lab.file('go', '')
  await lab.settle()
  expect(await lab.read('seconds-out')).toEqual(timeWindows(readings, 1000).slice(0, -1))
  expect(await lab.count('seconds.late')).toBe(0)
})

test('a source that never speaks holds no window open', async ({ lab }) => {
  await lab.host(live('busy') + live('silent', 'idle: 100') + SECONDS)
  await give(lab, 'busy-0', at(1, 1000))
  await eventually(async () => expect(await closed(lab)).toEqual([[1]]))
  expect(await watermarkOf(lab)).toBe(1000)
})

test("a source's last window does not wait for a next record, and a replay finds the same late", async ({
  lab,
  ws,
}) => {
  await lab.host(live('only', 'idle: 100') + SECONDS)
  await give(lab, 'only-0', at(900))
  await eventually(async () => expect(await closed(lab)).toEqual([[900]]))
  await give(lab, 'only-1', at(950))
  await ws.add(lab.modules(listing('replay', { size: '1s' }), 'replay.ts'))
  await lab.settle()
  for (const name of ['seconds', 'replay']) {
    expect(await lab.column(`${name}-out`, 'ns')).toEqual([[900]])
    expect(await lab.column(`${name}.late`)).toEqual([950])
  }
})

test('the last window of outside writes closes through modules between, and a silence does not jump to the present', async ({
  lab,
}) => {
  await lab.host(`${timed('lateness: 0, idle: 100', 'raw')}${SECONDS}
    export const relay = defineModule({ name: 'relay', input: 'raw', output: 'in', instances: 2, process: (record, { emit }) => emit(record) })`)
  await lab.feed('raw', at(900))
  await eventually(async () => expect(await closed(lab)).toEqual([[900]]))
  await lab.feed('raw', at(3_600_900))
  await eventually(async () => expect(await closed(lab)).toEqual([[900], [3_600_900]]))
})

test('a paused source is not idle', async ({ lab, ws }) => {
  await ws.add(lab.modules(live('busy') + live('paused', 'idle: 300') + SECONDS))
  await ws.pause('paused')
  await ws.startHost()
  await give(lab, 'busy-0', at(1, 5000))
  await sleep(1000)
  expect(await closed(lab)).toEqual([])
})

test('a source that is held back by its consumer is not idle', async ({ lab }) => {
  await lab.host(`${SECONDS}
    export const stream = defineStream({ name: 'in', maxLag: 10 })
    export const source = defineSource({
      name: 'source', output: 'in', time: 'at', lateness: 0, idle: 200,
      async *read({ position = 0 }) {
        while (position < 100) yield { records: [{ key: 'a', n: position, at: ${T0} + position }], position: ++position }
      },
    })
    export const stalled = defineModule({ name: 'stalled', input: 'in', process: () => gate('go') })`)
  await eventually(async () => expect(await lab.count('in')).toBeGreaterThan(0))
  await sleep(1000)
  expect(await lab.count('in')).toBeLessThan(100)
  lab.file('go', '')
  await eventually(async () => expect((await lab.status('seconds')).state).toBe('ended'))
  expect(await closed(lab)).toEqual([range(100)])
})

test('a module with time is not idle while it reads history that gives no output', async ({ lab, ws }) => {
  await ws.write('raw', at(...range(40)))
  await lab.host(`${SECONDS} export const stamp = defineModule({
    name: 'stamp', input: 'raw', output: 'in', time: 'at', lateness: 0, idle: 200,
    async process(record, { emit }) { if (record.n % 39 === 0) emit(record); else await sleep(25) },
  })`)
  await eventually(async () => expect(await closed(lab)).toEqual([[0, 39]]))
})

test.for([0, 2])('one record dated 2099, at place %i, makes no other late', async (place, { lab }) => {
  const future = { key: 'a', n: -1, at: Date.UTC(2099, 0, 1) }
  const readings = at(0, 1000, 2000, 3000).toSpliced(place, 0, future)
  lab.file('in.ndjson', ndjson(readings))
  const { late } = await lab.run(
    `${timed()}${SECONDS}${listing('filed', { size: '1s' }).replace("'in'", "'lines'")}
    export const file = fileSource({ name: 'file', path: here('in.ndjson'), output: 'lines', time: 'at', lateness: 0 })`,
    { in: readings },
  )
  expect(late).toEqual([])
  for (const name of ['seconds', 'filed'])
    expect(await lab.column(`${name}-out`, 'ns')).toEqual([[0], [1000], [2000], [3000], [-1]])
})

test('a live stream lets records be 5 s behind by default', async ({ lab }) => {
  await lab.host(timed('') + SECONDS)
  await lab.feed('in', at(6000, 1000, 999))
  expect(await lab.column('seconds.late')).toEqual([999])
  expect(await watermarkOf(lab)).toBe(1000)
})

test('records written before their stream was defined have its time', async ({ lab, ws }) => {
  await ws.write('in', at(1500, 1, 2500))
  await lab.host(timed() + SECONDS)
  // Long enough for a stream that was wrongly taken for idle to move on.
  await sleep(1200)
  await lab.feed('in', at(2600, 3000))
  expect(ordered(await lab.read('seconds-out'))).toEqual(timeWindows(at(1500, 1, 2500, 2600), 1000))
  expect(await lab.status('seconds')).toMatchObject({ dead: 0, late: 0 })
})

test('windows of records written before their stream was defined do not wait for a next record', async ({
  lab,
  ws,
}) => {
  await ws.write('in', at(1, 1900))
  await lab.host(timed('lateness: 0, idle: 100') + SECONDS)
  await eventually(async () => expect(await closed(lab)).toEqual([[1], [1900]]))
})

test('an outside write with a record that has no time is refused whole', async ({ lab, ws }) => {
  await ws.add(lab.modules(timed() + SECONDS))
  for (const bad of [undefined, null, 'soon', true, {}, []]) {
    await expect(ws.write('in', [...at(0), { at: bad }]), JSON.stringify(bad)).rejects.toThrow('time')
  }
  expect(await lab.count('in')).toBe(0)
})

test('a module gives its output a new time, and an invalid one is a dead letter', async ({ lab }) => {
  await lab.host(`${SECONDS} export const parse = defineModule({
    name: 'parse', input: 'raw', output: 'in', time: 'when.at', lateness: 100, idle: '1h',
    process: ({ n, at }, { emit }) => emit({ key: 'a', n, when: { at } }),
  })`)
  await lab.feed('raw', [...at(10, 1050, 950), { n: -1, at: 'soon' }, ...at(1100, 999)])
  expect(await closed(lab)).toEqual([[10, 950]])
  expect(await lab.column('seconds.late')).toEqual([999])
  expect(await lab.read('parse.dead')).toMatchObject([{ record: { n: -1 } }])
})

test('the time of a record from a call that failed moves no watermark', async ({ lab }) => {
  await lab.host(`${SECONDS} export const stamp = defineModule({
    name: 'stamp', input: 'raw', output: 'in', time: 'at', lateness: 0, idle: '1h',
    process(record, { emit }) { emit(record); if (record.n === 9000) throw new Error('no') },
  })`)
  await lab.feed('raw', at(1, 9000, 2, 1000))
  expect(await closed(lab)).toEqual([[1, 2]])
})

test('a module that gives time to a finite file has no late records', async ({ lab }) => {
  lab.file('in.ndjson', ndjson(at(60_000, 30_000, 0)))
  await lab.run(`${SECONDS}
    export const file = fileSource({ name: 'file', path: here('in.ndjson'), output: 'raw' })
    export const stamp = defineModule({ name: 'stamp', input: 'raw', output: 'in', time: 'at', process: (record, { emit }) => emit(record) })`)
  expect(await closed(lab)).toEqual([[0], [30_000], [60_000]])
})

test("the time 'stored' is that of arrival", async ({ lab }) => {
  await lab.host(`${timed("time: 'stored', lateness: 0, idle: 100")}${listing('tenths', { size: 100 })}`)
  await lab.feed('in', at(1))
  await eventually(async () => expect(await lab.column('tenths-out', 'ns')).toEqual([[1]]))
  expect((await lab.column('tenths-out', 'end'))[0]).toBeGreaterThan(T0 + 1000)
})

test('a time without a zone is UTC on a machine in another zone, and seconds are not taken for milliseconds', async ({
  lab,
  onTestFinished,
}) => {
  vi.stubEnv('TZ', 'Asia/Tokyo')
  onTestFinished(() => void vi.unstubAllEnvs())
  lab.file('in.ndjson', ndjson([{ at: '2024-01-01T00:00:00' }, { at: T0 / 1000 }]))
  const file = lab.modules(
    "export const file = fileSource({ name: 'file', path: here('in.ndjson'), output: 'in', time: 'at' })",
  )
  await lab.command('run', file).ended
  expect((await lab.read('in', { meta: true })).map(({ time }) => +time)).toEqual([T0])
  expect((await lab.column('file.dead', 'error'))[0].message).toContain('unit')
})

test('the time that no host ran makes no record of a restarted source late', async ({ lab, ws }) => {
  const host = await lab.host(live('only', "idle: '2s'") + SECONDS)
  await give(lab, 'only-0', at(900))
  await host.stop()
  await sleep(2200)
  lab.file('only-1', JSON.stringify(at(950, 1000)))
  await ws.startHost()
  await eventually(async () => expect(await closed(lab)).toEqual([[900, 950]]))
})
