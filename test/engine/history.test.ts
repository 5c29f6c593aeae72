import { setTimeout as sleep } from 'node:timers/promises'
import { expect } from 'vitest'
import { COPY } from './jobs.js'
import { eventually, numbered, range, test } from './kit.js'

const reader = (name: string, input: string): string => `export const ${name} = defineModule({
  name: '${name}', input: { stream: 'in', ${input} }, output: '${name}-out', process(record, { emit }) { emit(record) },
})`

test('a module reads history from the beginning, a date, an age or now, through a filter, and goes on live', async ({
  lab,
  ws,
}) => {
  await ws.write('in', numbered(4))
  await sleep(5)
  const date = new Date()
  await ws.write('in', numbered(4, 4))
  await sleep(5)
  const starts = {
    beginning: ["'beginning'", 0],
    date: [`new Date(${date.getTime()})`, 4],
    text: [`'${date.toISOString()}'`, 4],
    old: ["'2h'", 0],
    young: ["'1ms'", 8],
    now: ["'now'", 8],
    future: ["'2999-01-01'", 12],
  } as const
  await lab.host(
    Object.entries(starts)
      .map(([name, [from]]) => reader(name, `from: ${from}, filter: { n: { $mod: [2, 0] } }`))
      .join('\n'),
  )
  await lab.feed('in', numbered(4, 8))
  for (const [name, [, first]] of Object.entries(starts)) {
    expect(await lab.column(`${name}-out`), name).toEqual(range(12 - first, first).filter((n) => n % 2 === 0))
  }
})

test('"now" is when the module was added, not when it started or was upgraded', async ({ lab, ws }) => {
  await ws.write('in', numbered(2))
  await ws.add(lab.modules(reader('late', "from: 'now'")))
  await ws.write('in', numbered(2, 2))
  await lab.host(reader('late', "from: 'now', filter: {}"))
  await lab.settle()
  expect(await lab.column('late-out')).toEqual([2, 3])
})

test('modules added while producers write at full speed see each record once, with no seam', async ({ lab, ws }) => {
  await lab.host(`export const flood = defineSource({ name: 'flood', output: 'in', finite: true, async *read({ position = 0 }) {
    for (let n = position; !fs.existsSync(here('enough')); n += 20) {
      yield { records: Array.from({ length: 20 }, (_, index) => ({ by: 'source', n: n + index })), position: n + 20 }
      await sleep(0)
    }
  } })`)
  const outside = await lab.open()
  let writing = true
  const writer = (async () => {
    for (let n = 0; writing; n++) await outside.write('in', [{ by: 'outside', n }])
  })()
  await eventually(async () => expect(await lab.count('in')).toBeGreaterThan(1000))
  await ws.add(
    lab.modules(
      [reader('all', ''), reader('some', 'filter: { n: { $mod: [7, 0] } }'), reader('fresh', "from: 'now'")].join('\n'),
      'readers.ts',
    ),
  )
  const seam = await lab.count('in')
  await eventually(async () => expect(await lab.count('all-out')).toBeGreaterThan(seam + 2000))
  writing = false
  await writer
  lab.file('enough', '')
  await lab.settle()

  const lines = async (stream: string) => (await lab.read(stream)).map(({ by, n }) => `${by} ${n}`)
  const all = await lines('in')
  const fresh = await lines('fresh-out')
  expect(await lines('all-out')).toEqual(all)
  expect(await lines('some-out')).toEqual(all.filter((line) => Number(line.split(' ')[1]) % 7 === 0))
  expect(fresh).toEqual(all.slice(-fresh.length))
  expect(fresh.length).toBeLessThan(all.length - 1000)
})

test("a second application joins on the first one's inner stream, after that has ended", async ({ lab, ws }) => {
  await lab.host(`${COPY}
    export const three = defineSource({ name: 'three', output: 'in', finite: true, async *read() { yield { records: [{}, {}, {}] } } })`)
  await lab.settle()
  await ws.add(
    lab.modules(
      `export const totals = ['beginning', 'now'].map((from) => defineModule({
    name: from, input: { stream: 'out', from }, output: from + '-out', state: () => ({ n: 0 }),
    process(_, { state }) { state.n++ }, onEnd({ state, emit }) { emit(state) },
  }))`,
      'second.ts',
    ),
  )
  await lab.settle()
  expect([await lab.column('beginning-out'), await lab.column('now-out')]).toEqual([[3], [0]])
})
