import { appendFileSync, existsSync } from 'node:fs'
import { expect } from 'vitest'
import { COPY } from './jobs.js'
import { ascending, eventually, ndjson, numbered, range, test } from './kit.js'

const FILES = `${COPY}
export const source = fileSource({ name: 'source', path: here('in.ndjson'), output: 'in' })
export const sink = fileSink({ name: 'sink', path: here('out.ndjson'), input: 'out' })`

test('a resumed run does only what is new, and prints only that', async ({ lab, ws }) => {
  const run = async () => {
    const printed: object[] = []
    const result = await ws.run(lab.modules(FILES), {
      print: { streams: ['out'], onRecords: (records) => void printed.push(...records) },
    })
    return { ...result, printed }
  }
  lab.file('in.ndjson', ndjson(numbered(3)))
  expect(await run()).toMatchObject({ finished: true, dead: [], written: { in: 3, out: 3 }, printed: numbered(3) })
  expect(await run()).toMatchObject({ finished: true, written: { in: 0, out: 0 }, printed: [] })
  appendFileSync(lab.path('in.ndjson'), ndjson(numbered(2, 3)))
  expect(await run()).toMatchObject({ finished: true, written: { in: 2, out: 2 }, printed: numbered(2, 3) })
  expect(lab.text('out.ndjson')).toBe(ndjson(numbered(5)))
})

test('a resumed run whose input has changed says so, and the way out that it gives works', async ({ lab, ws }) => {
  lab.file('in.ndjson', ndjson(numbered(3)))
  await lab.run(FILES)
  lab.file('in.ndjson', ndjson(numbered(3, 5)))
  await expect(lab.run(FILES)).rejects.toThrow(/has changed since it was read.*watershed reset source --outputs reset/)
  expect(await lab.column('out')).toEqual(range(3))
  await ws.reset('source', { outputs: 'reset' })
  await lab.run(FILES)
  expect(lab.text('out.ndjson')).toBe(ndjson(numbered(3, 5)))
})

test('an unreadable line is a dead letter with its file and line, and the rest go on', async ({ lab }) => {
  lab.file('in.ndjson', '{"n":0}\n{"n":\n{"n":1}\n')
  expect((await lab.run(FILES)).dead).toMatchObject([
    { module: 'source', count: 1, first: { record: '{"n":', line: 2, file: lab.path('in.ndjson') } },
  ])
  expect(lab.text('out.ndjson')).toBe(ndjson(numbered(2)))
})

test('a file sink never cuts bytes that it did not write', async ({ lab }) => {
  lab.file('in.ndjson', ndjson(numbered(2)))
  await lab.run(FILES)
  appendFileSync(lab.path('out.ndjson'), '{"mine":true}\n')
  appendFileSync(lab.path('in.ndjson'), ndjson(numbered(1, 2)))
  await expect(lab.run(FILES)).rejects.toThrow('did not write')
  expect(lab.text('out.ndjson')).toBe(ndjson([...numbered(2), { mine: true }]))
})

test('a run that is stopped goes on from its last commit, and ends once', async ({ lab, ws }) => {
  const file = lab.modules(`
    export const source = defineSource({ name: 'source', output: 'in', async *read({ position = { next: 0n }, signal }) {
      for (let n = position.next; n < 10n; n++) {
        if (n === 5n && position.next === 0n) await sleep(60_000, null, { signal })
        yield { records: [{ n: Number(n) }], position: { next: n + 1n } }
      }
    } })
    export const total = defineModule({
      name: 'total', input: 'in', output: 'out', state: () => ({ ns: [] }),
      process({ n }, { state }) { state.ns.push(n) }, onEnd({ state, emit }) { emit(state) },
    })`)
  const stop = new AbortController()
  const first = ws.run(file, { signal: stop.signal })
  await eventually(async () => expect(await lab.count('in')).toBe(5))
  stop.abort()
  expect(await first).toMatchObject({ finished: false, written: { in: 5, out: 0 } })
  expect(await ws.run(file)).toMatchObject({ finished: true, written: { in: 5, out: 1 } })
  await ws.run(file)
  expect(await lab.read('out')).toEqual([{ ns: range(10) }])
})

test('a source that throws fails the run with its line, and keeps what it had yielded', async ({ lab }) => {
  await expect(
    lab.run(`export const source = defineSource({ name: 'source', output: 'in', async *read() {
    yield { records: [{ n: 0 }], position: 1 }
    throw new Error('line down')
  } })`),
  ).rejects.toThrow(/Module "source" failed.*line down\n.*modules\.ts:4:/)
  expect(await lab.column('in')).toEqual([0])
})

test('each instance of a source has its own share and position', async ({ lab }) => {
  const code = `export const source = defineSource({ name: 'source', output: 'in', instances: 3, async *read({ rank, instances, position = rank }) {
    for (let n = position; n < Number(fs.readFileSync(here('end'))); n += instances) yield { records: [{ n }], position: n + instances }
  } })`
  for (const end of [10, 20]) {
    lab.file('end', `${end}`)
    await lab.run(code)
    expect(ascending(await lab.column('in'))).toEqual(range(end))
  }
})

test('a sink that throws is opened again at its last checkpoint, and offered the same ids', async ({ lab, stderr }) => {
  await lab.host(`export const sink = defineSink({
    name: 'sink', input: 'in',
    open({ checkpoint = 0 }) { fs.appendFileSync(here('out'), ''); fs.truncateSync(here('out'), checkpoint) },
    write(records, { idOf, metaOf, reject }) {
      records.forEach(({ n }, index) => n === 1 ? reject(index, new Error('unwanted')) : fs.appendFileSync(here('out'), n + '@' + metaOf(index).offset + ' '))
      const first = !fs.existsSync(here('ids'))
      if (records[0].n === 3) fs.appendFileSync(here('ids'), idOf(0) + '\\n')
      if (records[0].n === 3 && first) throw new Error('disk hiccup')
      return fs.statSync(here('out')).size
    },
  })`)
  await lab.feed('in', numbered(3))
  await lab.feed('in', numbered(2, 3))
  expect(lab.text('out')).toBe('0@0 2@2 3@3 4@4 ')
  const [first, second] = lab.text('ids').split('\n')
  expect(second).toBe(first)
  expect(await lab.read('sink.dead')).toMatchObject([{ record: { n: 1 }, error: { message: 'unwanted' } }])
  expect(stderr()).toContain('disk hiccup')
})

test('a sink with a buffer gets each record there, and one that it throws for is a dead letter', async ({ lab }) => {
  await lab.ws.write('in', numbered(3))
  await lab.run(
    `export const sink = defineSink({
      name: 'sink', input: { stream: 'in', filter: { n: { $ne: 3 } } }, open: () => [],
      buffer({ n }, held) { if (n % 500 === 4) throw new Error('unwanted'); held.push(n + ' ') },
      write: (records, { resources }) => fs.appendFileSync(here('out'), records.join() + resources.splice(0).join('')),
    })`,
    { in: numbered(997, 3) },
  )
  const written = numbered(1000).filter(({ n }) => n !== 3 && n % 500 !== 4)
  expect(lab.text('out')).toBe(written.map(({ n }) => `${n} `).join(''))
  expect(await lab.read('sink.dead')).toMatchObject([4, 504].map((n) => ({ record: { n }, offset: n })))
})

test("run leaves the store's other modules alone", async ({ lab, ws }) => {
  await ws.add(
    lab.modules(
      `export const other = fileSink({ name: 'other', input: 'in', path: here('other.ndjson') })`,
      'other.ts',
    ),
  )
  await lab.run(COPY, { in: numbered(2) })
  expect(await lab.status('other')).toMatchObject({ lag: 2 })
  expect(existsSync(lab.path('other.ndjson'))).toBe(false)
})

test('run finishes on a store that another host is serving', async ({ lab }) => {
  await (await lab.open()).startHost()
  lab.file('in.ndjson', ndjson(numbered(3)))
  expect(await lab.run(FILES)).toMatchObject({ finished: true, written: { out: 3 } })
  appendFileSync(lab.path('in.ndjson'), ndjson(numbered(2, 3)))
  expect(await lab.run(FILES)).toMatchObject({ finished: true, written: { out: 2 } })
  expect(lab.text('out.ndjson')).toBe(ndjson(numbered(5)))
})

/** Gives the numbers in a file that it has not given yet, after a pause. */
const appended = (name: string, pauseMs: number): string => `export const ${name} = defineSource({
  name: 'read-${name}', output: '${name}', finite: true,
  async *read({ position = 0 }) {
    await sleep(${pauseMs})
    const all = JSON.parse(fs.readFileSync(here('numbers.json')))
    yield { records: all.slice(position).map((n) => ({ n })), position: all.length }
  },
})`

test('a resumed run with two sources calls onEnd once, after both have ended again', async ({ lab }) => {
  for (const count of [1, 2]) {
    lab.file('numbers.json', JSON.stringify(range(count)))
    await lab.run(`${appended('quick', 0)}\n${appended('slow', 400)}
      export const total = defineModule({
        name: 'total', input: ['quick', 'slow'], output: 'out', state: () => ({ n: 0 }),
        process(_, { state }) { state.n++ }, onEnd({ state, emit }) { emit(state) },
      })`)
  }
  expect(await lab.column('out')).toEqual([2, 4])
})

test('a resumed run with two producers of one stream ends it once, after both', async ({ lab }) => {
  for (const count of [1, 2]) {
    lab.file('numbers.json', JSON.stringify(range(count)))
    await lab.run(`${appended('quick', 0)}\n${appended('slow', 400)}
      export const copies = ['quick', 'slow'].map((input) => defineModule({
        name: 'copy-' + input, input, output: 'both', process(record, { emit }) { emit(record) },
      }))
      export const total = defineModule({
        name: 'total', input: 'both', output: 'out', state: () => ({ n: 0 }),
        process(_, { state }) { state.n++ }, onEnd({ state, emit }) { emit(state) },
      })`)
  }
  expect(await lab.column('out')).toEqual([2, 4])
})

test("a resumed run reads what was added to a broadcast table before its other inputs' new records", async ({
  lab,
}) => {
  for (const count of [1, 2]) {
    lab.file('numbers.json', JSON.stringify(range(count)))
    await lab.run(`${appended('orders', 0)}\n${appended('table', 400)}
      export const look = defineModule({
        name: 'look', input: ['orders', { stream: 'table', broadcast: true }], output: 'out',
        broadcastState: () => ({ known: new Set() }),
        process({ n }, { meta, broadcastState: { known }, emit }) {
          if (meta.stream === 'table') known.add(n)
          else emit({ known: known.has(n) })
        },
      })`)
  }
  expect(await lab.column('out', 'known')).toEqual([true, true])
})

test('closing the library stops a run at a commit, also of a source that never waits', async ({ lab }) => {
  const other = await lab.open()
  const running = other.run(
    lab.modules(`export const busy = defineSource({ name: 'busy', output: 'in', async *read() {
    for (let n = 0; ; n++) yield { records: n % 1000 ? [] : [{ n: n / 1000 }], position: n }
  } })`),
  )
  await eventually(async () => expect(await lab.count('in')).toBeGreaterThan(0))
  await other.close()
  expect(await running).toMatchObject({ finished: false })
  expect(await lab.column('in')).toEqual(range(await lab.count('in')))
})

test('a run whose process does not await its work fails, and says so', async ({ lab }) => {
  const forgetful = `export const late = defineModule({
    name: 'late', input: 'in', output: 'out', process(record, { emit }) { Promise.resolve().then(() => emit(record)) },
  })`
  await expect(lab.run(forgetful, { in: numbered(1) })).rejects.toThrow('Await all work')
})
