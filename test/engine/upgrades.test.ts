import { expect } from 'vitest'
import { COPY, counter, keyed } from './jobs.js'
import { eventually, numbered, range, test } from './kit.js'

test('adding an unchanged file does nothing', async ({ lab, ws }) => {
  const file = lab.modules(`export const mark = defineModule({
    name: 'mark', input: { stream: 'in', from: '1h' }, output: 'out', open: () => Math.random(),
    process(_, { emit, resources }) { emit({ n: resources }) },
  })`)
  expect(await ws.add(file)).toMatchObject({
    modules: [{ name: 'mark', change: 'added' }],
    warnings: [expect.stringContaining('nothing writes')],
  })
  await ws.startHost()
  await lab.feed('in', [{}])
  expect(await ws.add(file)).toEqual({ modules: [{ name: 'mark', change: 'unchanged' }], warnings: [] })
  await lab.feed('in', [{}])
  expect(new Set(await lab.column('out')).size).toBe(1)
})

const versioned = `import { version } from './version.js'
export const count = defineModule({
  name: 'count', input: { stream: 'in', key: 'key' }, output: 'out', state: () => ({ count: 0 }), args: { unit: 'm' },
  process(_, { state, emit, args }) { emit({ line: [version, args.unit, ++state.count].join(' ') }) },
})`

test('records written after an upgrade meet the new code and arguments, with the old state and scale', async ({
  lab,
  ws,
}) => {
  lab.file('version.ts', 'export const version = 1')
  await lab.host(versioned)
  await ws.scale('count', 2)
  await lab.feed('in', keyed(1, 1))
  lab.file('version.ts', 'export const version = 2')
  expect((await ws.add(lab.path('modules.ts'))).modules).toEqual([{ name: 'count', change: 'upgraded' }])
  await lab.feed('in', keyed(1, 1))
  await ws.add(lab.path('modules.ts'), { args: { unit: 'km' } })
  await lab.feed('in', keyed(1, 1))
  expect(await lab.column('out', 'line')).toEqual(['1 m 1', '2 m 2', '2 km 3'])
  expect(await lab.status('count')).toMatchObject({ instances: 2, args: { unit: 'km' } })
})

test('after an upgrade by another client, wait means that the new code is running', async ({ lab }) => {
  lab.file('version.ts', 'export const version = 1')
  await lab.host(versioned)
  const other = await lab.open()
  for (const version of [2, 3, 4]) {
    lab.file('version.ts', `export const version = ${version}`)
    await other.add(lab.path('modules.ts'))
    await other.wait()
    await other.write('in', keyed(1, 1))
    await other.wait()
  }
  expect(await lab.column('out', 'line')).toEqual(['2 m 1', '3 m 2', '4 m 3'])
})

test('a refused upgrade disturbs nothing: the same worker runs on', async ({ lab, ws }) => {
  const running = counter('open: () => Math.random(),')
    .replace('{ state, emit }', '{ state, emit, resources }')
    .replace('emit({ key,', 'emit({ resources, key,')
  await lab.host(running)
  await lab.feed('in', keyed(1, 1))
  const refusals = [
    [`${counter()}\nconst broken = {`, /modules\.ts:\d+:\d+: Expected/],
    [`${COPY}\n${counter("open() { throw new Error('no database') },")}`, /"count" failed to open.*no database/],
    [
      counter().replace("key: 'key'", "key: 'n'"),
      /by the key "key", which cannot change to by the key "n"|key "key".*key "n"/,
    ],
    [COPY.replace("name: 'copy'", "name: 'count'"), /has stored state/],
  ] as const
  for (const [code, message] of refusals) {
    await expect(ws.add(lab.modules(code))).rejects.toMatchObject({
      name: 'UsageError',
      message: expect.stringMatching(message),
    })
  }
  await lab.feed('in', keyed(1, 1))
  expect((await ws.modules()).map(({ name }) => name)).toEqual(['count'])
  expect(await lab.column('out', 'count')).toEqual([1, 2])
  expect(new Set(await lab.column('out', 'resources')).size).toBe(1)
})

test('an upgrade may add and drop inputs, and ends still get through', async ({ lab }) => {
  const total = (input: string): string => `export const total = defineModule({
    name: 'total', input: ${input}, output: 'middle', state: () => ({ n: 0 }),
    process(_, { state }) { state.n++ }, onEnd({ state, emit }) { emit(state) },
  })
  export const last = defineModule({
    name: 'last', input: 'middle', output: 'out', state: () => ({ n: 0 }),
    process({ n }, { state }) { state.n = n }, onEnd({ state, emit }) { emit(state) },
  })`
  await lab.run(total("'a'"), { a: numbered(1) })
  await lab.run(total("['a', 'b']"), { b: numbered(10) })
  await lab.run(total("'b'"), { a: numbered(100), b: numbered(1000) })
  expect(await lab.column('out')).toEqual([1, 11, 1011])
})

test('an upgrade that mends a failing module starts it at once', async ({ lab, ws, stderr }) => {
  await ws.add(
    lab.modules(
      COPY.replace('process(', "open() { if (fs.existsSync(here('down'))) throw new Error('down') }, process("),
    ),
  )
  lab.file('down', '')
  await ws.startHost()
  await ws.write('in', numbered(3))
  await eventually(() => expect(stderr()).toContain('Module "copy" failed'))
  await ws.add(lab.modules(COPY))
  await lab.settle()
  expect(await lab.column('out')).toEqual(range(3))
  await eventually(async () => expect(await lab.status('copy')).not.toHaveProperty('error'))
})

test('an upgrade of one module in a file does not make an ended source give its records again', async ({ lab }) => {
  const source = `export const once = defineSource({ name: 'once', output: 'in', async *read() { yield { records: [{ n: 0 }] } } })`
  await lab.run(`${source}\n${COPY}`)
  await lab.run(`${source}\n${COPY.replace('emit(record)', 'emit({ ...record })')}`)
  expect(await lab.column('out')).toEqual([0])
})
