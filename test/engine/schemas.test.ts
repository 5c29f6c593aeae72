import { expect } from 'vitest'
import { z } from 'zod'
import { defineStream } from '../../dist/index.js'
import { numbered, range, test } from './kit.js'

// It doubles, so a schema that ran twice on a record would show.
const stream = (refinement: string): string => `import { z } from 'zod'
export const checked = defineStream({
  name: 'checked', schema: z.object({ n: z.number().refine(${refinement}, 'is three').transform((n) => n * 2) }),
})`
const SCHEMAS = [
  ['a synchronous', stream('(n) => n !== 3')],
  ['an async', stream('async (n) => { await sleep(n % 2); return n !== 3 }')],
]
const MISFIT = 'does not fit the schema of the stream "checked". record.n: is three'

test.for(SCHEMAS)(
  '%s schema stores its output for emits, and a misfit fails the whole call',
  async ([, code], { lab, ws }) => {
    lab.install('zod')
    await lab.run(
      `${code}
    export const pairs = [1, 4].map((concurrency) => defineModule({
      name: 'c' + concurrency, input: 'in', output: checked, concurrency, state: () => ({ calls: 0 }),
      process({ n }, { emit, state }) {
        const record = { n: 2 * n, extra: true }
        state.calls++
        emit(record); record.n++; emit(record); record.n = -1
      },
    }))`,
      { in: numbered(3) },
    )
    const stored = await lab.read('checked', { meta: true })
    for (const name of ['c1', 'c4']) {
      expect(stored.filter(({ producer }) => producer === name).map(({ record }) => record)).toEqual(
        [0, 2, 8, 10].map((n) => ({ n })),
      )
      expect(await lab.read(`${name}.dead`)).toMatchObject([
        { record: { n: 1 }, error: { message: expect.stringContaining(MISFIT) } },
      ])
      expect(await ws.state(name, null)).toEqual({ calls: 2 })
    }
  },
)

test.for(SCHEMAS)("%s schema makes a source's misfit a dead letter, and the rest go on", async ([, code], { lab }) => {
  lab.install('zod')
  await lab.run(`${code}
    export const five = defineSource({ name: 'five', output: checked, async *read() {
      yield { records: [0, 1, 2, 3, 4].map((n) => ({ n })), origins: { source: 'five.txt', lines: [1, 2, 3, 4, 5] } }
    } })`)
  expect(await lab.column('checked')).toEqual([0, 2, 4, 8])
  expect(await lab.read('five.dead')).toMatchObject([
    { record: { n: 3 }, file: 'five.txt', line: 4, error: { message: expect.stringContaining(MISFIT) } },
  ])
})

test.for(SCHEMAS)(
  '%s schema in the store refuses a whole write that names the stream',
  async ([, code], { lab, ws }) => {
    lab.install('zod')
    await ws.add(lab.modules(code!))
    await ws.write('checked', numbered(3))
    await expect(ws.write('checked', numbered(4, 1))).rejects.toMatchObject({
      name: 'ValueError',
      message: expect.stringMatching(/refused at record 3, and nothing of it is stored.*record\.n: is three/),
    })
    expect(await lab.column('checked')).toEqual([0, 2, 4])
  },
)

test('a schema binds a module of another file that gives only the name, and does not run again for readers', async ({
  lab,
  ws,
}) => {
  lab.install('zod')
  await ws.add(
    lab.modules(
      `${SCHEMAS[0]![1]}
    export const reader = defineModule({ name: 'reader', input: checked, output: 'out', process(record, { emit }) { emit(record) } })`,
      'owner.ts',
    ),
  )
  await lab.host(
    `export const guest = defineModule({ name: 'guest', input: 'in', output: 'checked', process(record, { emit }) { emit(record) } })`,
  )
  await lab.feed('in', numbered(5))
  expect(await lab.column('out')).toEqual([0, 2, 4, 8])
})

test('an async schema runs once for each emitted record', async ({ lab }) => {
  await lab.run(
    `let calls = 0
    const counted = defineStream({ name: 'counted', schema: { '~standard': { version: 1, vendor: 'test', validate: async () => ({ value: { n: calls++ } }) } } })
    export const copy = defineModule({ name: 'copy', input: 'in', output: counted, process(record, { emit }) { emit(record) } })`,
    { in: numbered(3) },
  )
  expect(await lab.column('counted')).toEqual(range(3))
})

test('an async schema may turn what cannot be stored into what can, as a synchronous one may', async ({ lab }) => {
  lab.install('zod')
  await lab.run(
    `import { z } from 'zod'
    const links = defineStream({ name: 'links', schema: z.object({ url: z.instanceof(URL).transform(async (url) => url.pathname) }) })
    export const make = defineModule({ name: 'make', input: 'in', output: links, process({ n }, { emit }) { emit({ url: new URL('file:///' + n) }) } })`,
    { in: numbered(2) },
  )
  expect(await lab.column('links', 'url')).toEqual(['/0', '/1'])
})

test('a write through a defineStream value applies its schema', async ({ lab, ws }) => {
  const people = defineStream({
    name: 'people',
    schema: z.object({ born: z.coerce.date(), tags: z.array(z.string()).default([]) }),
  })
  await ws.write(people, [{ born: '2000-01-01' }])
  await expect(ws.write(people, [{ born: 0, tags: ['a', 1 as never] }])).rejects.toThrow('record.tags[1]')
  expect(await lab.read('people')).toEqual([{ born: new Date('2000-01-01'), tags: [] }])
})

test('streams shows the structure from a schema, or else from the records', async ({ lab, ws }) => {
  lab.install('zod')
  await ws.write('in', [
    { id: 1, name: 'a', at: new Date(0), tags: [], big: 1n },
    { id: null, name: 'b', at: new Date(0), tags: [], inner: {}, raw: new Uint8Array(1) },
  ])
  await lab.host(`import { z } from 'zod'
    const typed = defineStream({ name: 'typed', schema: z.object({ kind: z.enum(['a', 'b']), at: z.date(), note: z.string().optional() }) })
    export const type = defineModule({ name: 'type', input: 'in', output: typed, process({ name, at }, { emit }) { emit({ kind: name, at }) } })`)
  await lab.settle()
  const common = {
    records: 2,
    bytes: expect.any(Number),
    lastStoredAt: expect.any(Date),
    firstOffset: 0,
    firstStoredAt: expect.any(Date),
    retain: 'forever',
    maxLag: null,
  }
  expect(await ws.streams()).toEqual([
    {
      name: 'in',
      ...common,
      structureFrom: 'records',
      producers: [],
      consumers: ['type'],
      active: false,
      structure: {
        id: 'number | null',
        name: 'string',
        at: 'date',
        tags: 'array',
        big: 'bigint?',
        inner: 'object?',
        raw: 'bytes?',
      },
    },
    {
      name: 'typed',
      ...common,
      structureFrom: 'schema',
      producers: ['type'],
      consumers: [],
      active: true,
      structure: { kind: '"a" | "b"', at: 'date', note: 'string?' },
    },
  ])
  expect((await ws.streams({ active: true })).map(({ name }) => name)).toEqual(['typed'])
})
