import { expect } from 'vitest'
import { deadIn, job, notesIn } from './call-jobs.js'
import { keyed } from './jobs.js'
import { ascending, groupBy, ndjson, range, test } from './kit.js'
import { at, SECONDS, T0, timed } from './time-jobs.js'

const THIRDS =
  "note({ n, id: ctx.id, offset: ctx.meta.offset }); if (n % 3 === 0 && !exists('mended')) throw new Error('no')"
const MULTIPLES = range(10).map((n) => n * 3)

test.for([1, 3])(
  "redriven records reach their key's state with their first id and offset, in %i instances",
  async (instances, { lab, ws }) => {
    await lab.host(job(THIRDS, `instances: ${instances},`))
    await lab.feed('in', keyed(30, 5))
    lab.file('mended', '')
    expect(await ws.redrive('job')).toEqual({ redriven: 10, skipped: 0 })
    await lab.settle()
    expect(ascending(await lab.column('out'))).toEqual(range(30))
    expect((await ws.state('job')).map(({ state }) => state.count)).toEqual([6, 6, 6, 6, 6])
    expect(groupBy(notesIn(lab), ({ n, id, offset }) => `${n} ${id} ${offset}`)).toHaveLength(30)
    expect(await lab.count('in')).toBe(30)
  },
)

test('a record that fails again is driven again, and none is driven twice', async ({ lab, ws }) => {
  await lab.host(job(THIRDS))
  await lab.feed('in', keyed(30, 5))
  await ws.redrive('job')
  await lab.settle()
  expect(await deadIn(lab)).toEqual([...MULTIPLES, ...MULTIPLES])
  lab.file('mended', '')
  const results = await Promise.all([ws.redrive('job'), ws.redrive('job')])
  await lab.settle()
  expect(results[0].redriven + results[1].redriven).toBe(10)
  expect(await ws.redrive('job')).toEqual({ redriven: 0, skipped: 0 })
  await lab.feed('in', keyed(5, 5, 30))
  expect(ascending(await lab.column('out'))).toEqual(range(35))
  expect(groupBy(notesIn(lab), ({ id }) => id)).toHaveLength(35)
})

test('dead letters are driven into upgraded code, and a later add or reset drives none again', async ({ lab, ws }) => {
  await lab.host(job(THIRDS))
  await lab.feed('in', keyed(30, 5))
  await ws.add(lab.modules(job('')))
  await ws.redrive('job')
  await lab.settle()
  expect((await ws.add(lab.modules(job('')))).modules).toEqual([{ name: 'job', change: 'unchanged' }])
  await ws.add(lab.modules(job('note({})')))
  await lab.settle()
  expect(ascending(await lab.column('out'))).toEqual(range(30))
  await ws.reset('job', { outputs: 'reset' })
  await ws.redrive('job')
  await lab.settle()
  expect(await lab.column('out')).toEqual(range(30))
})

test('after a finished run, redriven records reach onEnd and the sink in the next', async ({ lab, ws }) => {
  lab.file('in.ndjson', ndjson(keyed(30, 1)))
  const code = `${job(THIRDS, 'onEnd: ({ state, emit }) => emit({ total: state.count }),')}
    export const file = fileSource({ name: 'file', path: here('in.ndjson'), output: 'in' })
    export const sink = fileSink({ name: 'sink', input: { stream: 'out', filter: { total: { $gt: 0 } } }, path: here('out.ndjson') })`
  await lab.run(code)
  lab.file('mended', '')
  await ws.redrive('job')
  expect(await lab.run(code)).toMatchObject({ finished: true, dead: [] })
  expect(lab.text('out.ndjson')).toBe(ndjson([{ total: 20 }, { total: 30 }]))
})

test('each dead letter goes back to the input that it came by, and a failed onEnd is skipped', async ({ lab, ws }) => {
  const code = `export const job = defineModule({
    name: 'job', input: [{ stream: 'a', key: 'x' }, { stream: 'b', key: 'y', select: ['y'] }], output: 'out',
    process(record, { key, isFrom, meta, emit }) {
      if (!fs.existsSync(here('mended'))) throw new Error('no')
      emit({ line: [key, isFrom('a', record), meta.stream].join() })
    },
    onEnd() { if (!fs.existsSync(here('mended'))) throw new Error('no') },
  })`
  await lab.run(code, { a: [{ x: 1, y: 0 }], b: [{ x: 0, y: 2 }] })
  lab.file('mended', '')
  const dead = await lab.count('job.dead')
  expect(await ws.redrive('job')).toEqual({ redriven: 2, skipped: dead - 2 })
  await lab.run(code)
  expect((await lab.column('out', 'line')).sort()).toEqual(['1,true,a', '2,false,b'])
})

test('a redriven record keeps its event time, and windows after it go on closing', async ({ lab, ws }) => {
  await lab.host(`${timed('lateness: 0', 'raw')}${SECONDS} export const job = defineModule({
    name: 'job', input: 'raw', output: 'in',
    process(record, { emit }) { if (record.n % 2 && !fs.existsSync(here('mended'))) throw new Error('no'); emit(record) },
  })`)
  await lab.feed('raw', at(0, 1, 1000, 1001))
  lab.file('mended', '')
  await ws.redrive('job')
  await lab.settle()
  await lab.feed('raw', at(2000))
  expect(await lab.column('seconds-out', 'ns')).toEqual([[0], [1000, 1001]])
  expect(await lab.read('seconds.late', { meta: true })).toMatchObject([{ time: new Date(T0 + 1) }])
})

test('a record that had killed its worker is tried again by a redrive', async ({ lab, ws, stderr: _ }) => {
  await lab.host(job("if (n === 1 && !exists('mended')) process.exit(1)"))
  await lab.feed('in', keyed(3, 1))
  lab.file('mended', '')
  await ws.redrive('job')
  await lab.settle()
  expect(await lab.column('out')).toEqual([0, 2, 1])
})

test('a source cannot be driven again', async ({ lab, ws }) => {
  lab.file('in.ndjson', 'bad\n')
  await lab.run("export const file = fileSource({ name: 'file', path: here('in.ndjson'), output: 'in' })")
  await expect(ws.redrive('file')).rejects.toMatchObject({ name: 'UsageError' })
})
