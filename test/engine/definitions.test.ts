import { rmSync } from 'node:fs'
import { pathToFileURL } from 'node:url'
import { expect } from 'vitest'
import { defineModule, defineSink, defineSource, defineStream, UsageError } from '../../dist/index.js'
import { COPY } from './jobs.js'
import { test } from './kit.js'

const state = () => ({})
const module = (options: object) => () => defineModule({ name: 'm', input: 'in', process() {}, ...options })

test.for(
  [
    [module({ instanses: 2 }), 'Module "m" has the unknown option "instanses". Did you mean "instances"?'],
    [module({ input: { stream: 'in', filtr: {} } }), 'Did you mean "filter"?'],
    [module({ name: undefined }), 'needs the option "name"'],
    [module({ name: 'two words' }), 'for "name"'],
    [module({ process: undefined }), 'needs the option "process"'],
    [module({ input: [] }), 'for "input"'],
    [module({ instances: 0 }), 'a whole number from 1 to 64'],
    [module({ concurrency: 1.5 }), 'for "concurrency"'],
    [module({ state: {} }), 'a function that makes the first state'],
    [module({ state, instances: 2 }), 'has state but no key'],
    [module({ state, input: ['a', { stream: 'b', key: 'k' }] }), 'each of its inputs needs a "key"'],
    [module({ input: { stream: 'in', key: 'k', broadcast: true } }), 'both "key" and "broadcast"'],
    [module({ input: { stream: 'in', from: 'yesterday' } }), 'for "from"'],
    [module({ input: { stream: 'in', from: '2025-02-30' } }), 'for "from"'],
    [module({ input: { stream: 'in', filter: { $where: 'true' } } }), '$where'],
    [module({ input: { stream: 'in', filter: { n: { $gtt: 1 } } } }), '$gtt'],
    [() => defineSource({ name: 's', output: 'out' } as never), 'Source "s" needs the option "read"'],
    [() => defineSink({ name: 's', input: 'in' } as never), 'Sink "s" needs the option "write"'],
    [() => defineStream({ name: 's', schema: {} as never }), 'a Standard Schema'],
  ].map(([define, message]) => ({ define: define as () => unknown, message: message as string })),
)('a wrong definition is refused where it is made: $message', ({ define, message }) => {
  expect(define).toThrow(UsageError)
  expect(define).toThrow(message)
})

const link = (name: string, input: string, output: string): string =>
  `export const ${name} = defineModule({ name: '${name}', input: ${input}, output: '${output}', process() {} })`
const stateful = (first: string): string =>
  `const shared = {}\nexport const m = defineModule({ name: 'm', input: 'in', state: () => (${first}), process() {} })`

test.for([
  ['exports no definition', 'export const n = 1'],
  ['Two modules are named "copy"', `${COPY}\n${COPY.replace('const copy', 'const again')}`],
  ['form a cycle', `${link('a', "'x'", 'y')}\n${link('b', "'y'", 'x')}`],
  ['only feedback inputs', link('a', "{ stream: 'x', feedback: true }", 'x')],
  ['no config', `throw new Error('no config')`],
  ['process.exit', 'process.exit(0)'],
  ['imports "not-there", which is not installed', `import 'not-there'\n${COPY}`],
  ['Could not resolve "./gone.js"', `import './gone.js'\n${COPY}`],
  ['It must give an object', stateful('0')],
  ['the same object each time', stateful('shared')],
  ['state.call is a function', stateful('{ call() {} }')],
])('add refuses a file, and stores nothing of it: %s', async ([message, code], { lab, ws }) => {
  await expect(ws.add(lab.modules(code!))).rejects.toMatchObject({
    name: 'UsageError',
    message: expect.stringContaining(message!),
  })
  expect(await ws.modules()).toEqual([])
  expect(await ws.streams()).toEqual([])
})

test('add refuses what is not a file, and arguments that are misspelt or of the wrong type', async ({ lab, ws }) => {
  const file = lab.modules(
    `export const m = defineModule({ name: 'm', input: 'in', args: { limit: 1 }, process() {} })`,
  )
  await expect(ws.add(lab.path('gone.ts'))).rejects.toThrow('does not exist')
  await expect(ws.add(module({})() as never)).rejects.toThrow('a closure cannot enter a worker')
  await expect(ws.add(file, { arg: {} } as never)).rejects.toThrow('Did you mean "args"?')
  await expect(ws.add(file, { args: { limt: 2 } })).rejects.toThrow('Did you mean "limit"?')
  await expect(ws.add(file, { args: { limit: 'many' } })).rejects.toThrow('must be a number')
})

test('run refuses an input that nothing writes, and suggests the stream that was meant', async ({ lab, ws }) => {
  await expect(lab.run(link('count', "'word'", 'counts'), { words: [{}] })).rejects.toThrow(
    'Module "count" reads the stream "word", which nothing writes. Did you mean "words"?',
  )
  expect(await ws.modules()).toEqual([])
})

test('a module file may use packages, its own files, top-level await and its own location', async ({ lab }) => {
  lab.file('node_modules/modern/package.json', '{ "type": "module", "exports": { "import": "./main.js" } }')
  lab.file('node_modules/modern/main.js', 'export const modern = "esm"')
  lab.file('node_modules/classic/index.js', 'module.exports = { classic: "cjs" }')
  lab.file('lib dir/data.txt', 'beside the helper')
  lab.file('lib dir/table.json', '{ "json": true }')
  lab.file(
    'lib dir/helper.ts',
    `import { readFileSync } from 'node:fs'
    export enum Colour { Red = 'red' }
    export const data = readFileSync(new URL('./data.txt', import.meta.url), 'utf8')`,
  )
  await lab.run(
    `import { modern } from 'modern'
    import classic from 'classic'
    import { Colour, data } from './lib dir/helper.js'
    import table from './lib dir/table.json'
    const awaited = await Promise.resolve('awaited')
    export default defineModule({ name: 'uses', input: 'in', output: 'out', async process(_, { emit }) {
      const lazy = (await import('modern')).modern
      emit({ modern, lazy, ...classic, ...table, colour: Colour.Red, data, awaited, url: import.meta.url })
    } })`,
    { in: [{}] },
  )
  expect(await lab.read('out')).toEqual([
    {
      modern: 'esm',
      lazy: 'esm',
      classic: 'cjs',
      json: true,
      colour: 'red',
      data: 'beside the helper',
      awaited: 'awaited',
      url: pathToFileURL(lab.path('modules.ts')).href,
    },
  ])
})

test('files of every extension are added at once, by path or URL, and run from the store once they are gone', async ({
  lab,
  ws,
}) => {
  const files = ['ts', 'mts', 'js', 'mjs'].map((extension, index) =>
    lab.modules(
      `export default defineModule({ name: '${extension}', input: 's${index}', output: 's${index + 1}',
        process({ path }, { emit, name }) { emit({ path: path + ' ' + name }) } })`,
      `code/é #${index}.${extension}`,
    ),
  )
  await ws.add([pathToFileURL(files[0]!), pathToFileURL(files[1]!).href, ...files.slice(2)])
  rmSync(lab.path('code'), { recursive: true })
  await ws.startHost()
  await lab.feed('s0', [{ path: 'through' }])
  expect(await lab.read('s4')).toEqual([{ path: 'through ts mts js mjs' }])
})

test('files that are added together may both export a stream that they import', async ({ lab, ws }) => {
  lab.modules(`export const shared = defineStream({ name: 'in' })`, 'streams.ts')
  const files = ['a', 'b'].map((name) =>
    lab.modules(
      `import { shared } from './streams.js'\nexport { shared }\n${link(name, 'shared', name)}`,
      `${name}.ts`,
    ),
  )
  expect((await ws.add(files)).modules).toHaveLength(2)
})

test('the names that every object has are ordinary names of modules and streams', async ({ lab, ws }) => {
  await ws.write('toString', [{ n: 1 }])
  const { written } =
    await lab.run(`export const odd = [['constructor', 'toString', '__proto__'], ['__proto__', '__proto__', 'valueOf']].map(
    ([name, input, output]) => defineModule({ name, input, output, process(record, { emit }) { emit(record) } }))`)
  expect(await lab.read('valueOf')).toEqual([{ n: 1 }])
  expect(Object.entries(written)).toContainEqual(['__proto__', 1])
})
