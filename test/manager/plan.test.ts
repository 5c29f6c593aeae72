import { expect, test } from 'vitest'
import { planFor, refuseUntimed, untimedCause } from '../../dist/manager/plan.js'
import type { InputSpec, ModuleSpec, StreamSpec } from '../../dist/model/catalog.js'
import { input, spec } from './specs.js'

const time = { idleMs: 10 }
const outside: StreamSpec = { name: 'in', code: 'timed', time: { latenessMs: 0, idleMs: 10 } }
const source = (changes: Partial<ModuleSpec> = {}, output = 'in') => spec(`read-${output}`, [], [output], changes)
const window = (...inputs: (string | InputSpec)[]) => spec('window', inputs, ['out'], { needsTime: true })

test('the default lateness is none for input that is sure to end, and otherwise 5 s', () => {
  const stamp = spec('stamp', ['in'], ['out'], { time })
  const latenessOf = (...modules: ModuleSpec[]) => planFor(modules[0]!, { modules, streams: [] }).patience?.latenessMs
  expect(latenessOf(source({ time }))).toBeNull()
  expect(latenessOf(source({ time, finite: false }))).toBe(5000)
  expect(latenessOf(source({ time: { ...time, latenessMs: 0 } }))).toBe(0)
  expect(latenessOf(stamp, source())).toBeNull()
  expect(latenessOf(stamp, source({ finite: false }))).toBe(5000)
  expect(latenessOf(stamp)).toBe(5000)
  expect(latenessOf(source())).toBeUndefined()
})

test("a plan names the code of its outputs' schemas and its inputs' time, and keeps steps within a maxLag", () => {
  const module = spec('m', ['in', 'checked', 'plain'], ['checked', 'tight', 'plain'])
  const streams: StreamSpec[] = [
    outside,
    { name: 'checked', code: 'schema', hasSchema: true },
    { name: 'tight', code: 'other', maxLag: 1 },
  ]
  expect(planFor(module, { modules: [module], streams })).toEqual({
    outputs: [{ stream: 'checked', schemaCode: 'schema' }, { stream: 'tight', rowsMax: 1 }, { stream: 'plain' }],
    inputTimeCode: ['timed', null, null],
  })
})

test.each<[string, ModuleSpec[], StreamSpec[]]>([
  ['a source', [window('in'), source({ time })], []],
  ['outside writes', [window('in')], [outside]],
  ['through a plain module', [window('mid'), spec('relay', ['in'], ['mid']), source({ time })], []],
  ['a module after a source with none', [window('mid'), spec('stamp', ['in'], ['mid'], { time }), source()], []],
  [
    'beside a table with none',
    [window('mid'), spec('enrich', ['in', input('table', { policy: 'broadcast' })], ['mid'])],
    [outside],
  ],
  ['through a cycle', [window('mid'), spec('loop', ['in', input('mid', { feedback: true })], ['mid'])], [outside]],
])('a window takes its time from %s', (_, modules, streams) => {
  expect(untimedCause(modules[0]!, { modules, streams })).toBeUndefined()
})

test.each<[string, ModuleSpec[]]>([
  ['No module writes "in"', [window('in')]],
  ['the source "read-in"', [window('mid'), spec('relay', ['in'], ['mid']), source()]],
  ['the source "second"', [window('in'), source({ time }), spec('second', [], ['in'])]],
  ['the source "read-other"', [window('in', 'other'), source({ time }), source({}, 'other')]],
  ['"read-in.dead" has none', [window('read-in.dead'), source({ time })]],
])('a window that records with no time could reach is refused: %s', (message, modules) => {
  expect(() => refuseUntimed(modules[0]!, { modules, streams: [] })).toThrow(
    expect.objectContaining({ name: 'UsageError', message: expect.stringContaining(message) }),
  )
})
