import { expect } from 'vitest'
import type { LooseRecord } from '../../dist/records/record.js'
import { ndjson, numbered, randomFrom, range, test } from '../engine/kit.js'
import { by, flow, heldIn, linesOf, plainGroups, plainSort, printing } from './kit.js'

const random = randomFrom(6)
const FEW = [{}, { few: null }, { few: 2 }, { few: 'a' }, { few: true }]
const ROWS: LooseRecord[] = range(3000).map((n) => ({
  n,
  ...FEW[Math.floor(random() ** 2 * FEW.length)],
  many: Math.floor(random() * 900),
  time: Math.floor(random() * 20),
  amount: random(),
}))

const numbersOf = (rows: LooseRecord[]): number[] => rows.map(({ n }) => n)
const passed = (rows: LooseRecord[]): object[] => rows.map(({ n }) => ({ n }))
const summary = (rows: LooseRecord[], key = {}): object => ({
  key,
  numbers: numbersOf(rows),
  sum: rows.reduce((sum, { amount }) => sum + amount, 0),
})
const grouped = (fields: string[], ...order: string[]): object[] =>
  plainGroups(ROWS, by(...fields), by(...order)).map((rows) =>
    summary(rows, Object.fromEntries(fields.map((field) => [field, rows[0]![field] ?? null]))),
  )

const PASS = 'each: ({ n }, { emit }) => emit({ n })'
const SUMMARISE = `(rows, { key = {}, emit }) =>
  emit({ key, numbers: Array.from(rows, ({ n }) => n), sum: [...rows].reduce((sum, { amount }) => sum + amount, 0) })`
const CASES: [options: string, expected: object[]][] = [
  [PASS, passed(ROWS)],
  [`orderBy: ['few', { desc: 'time' }], ${PASS}`, passed(plainSort(ROWS, by('few', '-time')))],
  [`orderBy: [{ desc: 'many' }], select: ['n'], ${PASS}`, passed(plainSort(ROWS, by('-many')))],
  [`groupBy: ['few'], group: ${SUMMARISE}`, grouped(['few'])],
  [`groupBy: ['few'], orderBy: [{ desc: 'time' }], group: async ${SUMMARISE}`, grouped(['few'], '-time')],
  [`groupBy: ['many', 'few'], orderBy: ['time'], group: ${SUMMARISE}`, grouped(['many', 'few'], 'time')],
  [`select: ['n', 'amount'], all: ${SUMMARISE}`, [summary(ROWS)]],
  [`orderBy: [{ desc: 'few' }, 'time'], all: ${SUMMARISE}`, [summary(plainSort(ROWS, by('-few', 'time')))]],
]

test.for([1, 3])(
  'every kind of activity gives what a plain loop does, in order, on %i nodes',
  async (nodes, { lab, ws }) => {
    const activities = CASES.map(([options], at) => `a${at}: { input: 'rows', output: 'out${at}', ${options} }`)
    const outputs = CASES.map((_, at) => `out${at}`)
    lab.file('rows.ndjson', ndjson(ROWS))
    const file = flow(
      lab,
      `collections: {
      rows: { file: here('rows.ndjson') }, ${outputs.map((name) => `${name}: { temporary: true }`)} },
    activities: { ${activities} }`,
    )
    const { objects, tasks, made } = await printing(ws, file, outputs, { nodes })
    expect(made).toEqual(Object.fromEntries(CASES.map(([, { length }], at) => [`out${at}`, length])))
    for (const [options, expected] of CASES) expect(objects.splice(0, expected.length), options).toEqual(expected)
    const replicas = tasks.filter(({ kind }) => kind === 'activity').map((task) => task.replicas)
    expect(replicas).toEqual([...range(6).map(() => nodes), 1, 1])
    expect(await heldIn(lab.store)).toEqual({ streams: [], modules: [] })
  },
)

test.for([1, 3])(
  'outputs keep their order from one activity to the next, and may be empty, on %i nodes',
  async (nodes, { lab, ws }) => {
    await ws.write('rows', ROWS)
    const file = flow(
      lab,
      `collections: {
      none: { file: here('none.ndjson') }, early: { temporary: true }, late: { temporary: true }, never: { temporary: true } },
    activities: {
      split: { input: 'rows', output: ['early', 'late', 'none'], groupBy: ['many'],
        group(rows, { emitTo }) { for (const row of rows) emitTo(row.time < 10 ? 'early' : 'late', row) } },
      regroup: { input: 'early', output: 'sums', groupBy: ['time'], group: ${SUMMARISE} },
      noGroups: { input: 'none', output: 'never', groupBy: ['k'], group() { throw new Error('called') } },
      noObjects: { input: 'never', orderBy: ['k'], each() { throw new Error('called') } },
      count: { input: 'never', uses: ['late', 'none'], orderBy: ['k'],
        all: (rows, { uses }) => note('counts', [[...rows].length, uses.none, uses.late.map(({ n }) => n)]) },
    }`,
    )
    await ws.runWorkflow(file, { nodes })
    const split = plainSort(ROWS, by('many'))
    const [early, late] = [split.filter(({ time }) => time < 10), split.filter(({ time }) => time >= 10)]
    expect(await lab.read('sums')).toEqual(
      plainGroups(early, by('time')).map((rows) => summary(rows, { time: rows[0]!.time })),
    )
    expect(linesOf(lab, 'counts')).toEqual([[0, [], numbersOf(late)]])
    expect(lab.text('none.ndjson')).toBe('')
    expect(await heldIn(lab.store)).toEqual({ streams: ['rows', 'sums'], modules: [] })
  },
)

test('a group and a sort that are too large for memory go through a temporary file', async ({ lab, ws }) => {
  const rows = range(5000).map((n) => ({ n, k: n % 10 === 0 ? 1 : 0, time: (n * 37) % 101 }))
  await ws.write('rows', rows)
  // On one node, a temporary file that is open belongs to the activity that sees it.
  const report = `(rows, { emit }) => emit({
    numbers: Array.from(rows, ({ n }) => n),
    intact: [...rows].every(({ n, text }) => text === String(n).padEnd(4000, '.')),
    spilled: process.platform !== 'linux' || fs.readdirSync('/proc/self/fd').some((fd) => {
      try { return fs.readlinkSync('/proc/self/fd/' + fd).endsWith('/file (deleted)') } catch { return false }
    }),
  })`
  const file = flow(
    lab,
    `collections: { wide: { temporary: true } }, activities: {
    widen: { input: 'rows', output: 'wide', each: (row, { emit }) => emit({ ...row, text: String(row.n).padEnd(4000, '.') }) },
    group: { input: 'wide', output: 'groups', groupBy: ['k'], orderBy: ['time'], group: ${report} },
    sort: { input: 'wide', output: 'sorted', orderBy: [{ desc: 'time' }], all: ${report} },
  }`,
  )
  const { objects } = await printing(ws, file, ['groups', 'sorted'], { nodes: 1 })
  const expected = [...plainGroups(rows, by('k'), by('time')), plainSort(rows, by('-time'))]
  expect(objects).toEqual(expected.map((some) => ({ numbers: numbersOf(some), intact: true, spilled: true })))
})

test('independent activities and the replicas of one are at work at the same time', async ({ lab, ws }) => {
  await ws.write('rows', numbered(2))
  const file = flow(
    lab,
    `activities: Object.fromEntries(['each', 'all'].map((kind) => [kind, { input: 'rows',
    async [kind]({ n = kind }, { signal }) {
      note('at-' + n, 1)
      for (const other of [0, 1, 'all']) await hold('at-' + other, signal)
    } }]))`,
  )
  expect(await ws.runWorkflow(file, { nodes: 3, signal: AbortSignal.timeout(30_000) })).toMatchObject({ state: 'done' })
})

test('a stream is read as it stood when the run started', async ({ lab, ws }) => {
  await ws.write('rows', numbered(10))
  const file = flow(
    lab,
    `activities: {
    first: { input: 'rows', output: 'ready', all: (_rows, { signal }) => hold('grown', signal) },
    second: { input: 'rows', uses: ['ready'], output: 'out', ${PASS} },
  }`,
  )
  let growing: Promise<unknown> | undefined
  const onProgress = (): void => {
    growing ??= ws.write('rows', numbered(5, 10)).then(() => lab.file('grown', ''))
  }
  await ws.runWorkflow(file, { nodes: 2, onProgress })
  await growing
  expect([await lab.column('out'), await lab.count('rows')]).toEqual([range(10), 15])
})

test("a second run replaces the workflow's own outputs, and never a user's", async ({ lab, ws }) => {
  await ws.write('rows', numbered(3))
  const file = flow(
    lab,
    `args: { add: 0, ifExists: 'fail' },
    collections: ({ ifExists }) => ({ stream: { stream: 'out', ifExists }, file: { file: here('out.csv'), ifExists } }),
    activities: { copy: { input: 'rows', output: ['stream', 'file'], each({ n }, { emitTo, args }) {
      note('calls', n)
      for (const output of ['stream', 'file']) emitTo(output, { n: n + args.add })
    } } }`,
  )
  const run = (args: Record<string, unknown> = {}) => ws.runWorkflow(file, { nodes: 1, args })
  const outputs = async () => [await lab.column('out'), lab.text('out.csv')]
  await run()
  expect(await run({ add: 10 })).toMatchObject({ resumed: false })
  expect(await outputs()).toEqual([[10, 11, 12], 'n\n10\n11\n12\n'])

  lab.file('out.csv', 'mine\n')
  await expect(run()).rejects.toThrow(/out\.csv.*ifExists/)
  await ws.write('out', [{ n: 99 }])
  await expect(run()).rejects.toThrow('"out", which holds records that it did not write')
  expect(await outputs()).toEqual([[10, 11, 12, 99], 'mine\n'])
  expect(linesOf(lab, 'calls')).toHaveLength(6)

  await run({ ifExists: 'replace' })
  expect(await outputs()).toEqual([[0, 1, 2], 'n\n0\n1\n2\n'])
})
