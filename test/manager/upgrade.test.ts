import { expect, test } from 'vitest'
import { interleaved } from '../../dist/manager/slots.js'
import { upgraded } from '../../dist/manager/upgrade.js'
import type { ModuleSpec } from '../../dist/model/catalog.js'
import { deal } from '../../dist/model/dealing.js'
import { at, input, spec } from './specs.js'

const dealt = (of: ModuleSpec) => deal(of, { count: of.instances, owners: interleaved(of.instances) }, [])
const by = (key: string) => [input('in', { policy: 'keyed', key })]
const module = (changes: Partial<ModuleSpec> = {}) => spec('m', ['in'], [], changes)

function upgrade(current: ModuleSpec, next: ModuleSpec): ModuleSpec {
  return upgraded(
    current,
    next,
    dealt(current).map(({ progress }) => progress),
  )
}

test('an upgrade takes the new code, and keeps the start, generation, pause and scale', () => {
  const current = module({ inputs: [input('in', { start: at(4), startAt: 1000 })], instances: 5, paused: true })
  const added = input('more', { start: at(8) })
  const next = module({ code: 'new', generation: 2, inputs: [added, input('in', { start: at(9), startAt: 2000 })] })
  expect(upgrade(current, next)).toEqual({ ...current, code: 'new', inputs: [added, current.inputs[0]] })
})

test("a definition's instance count wins over scale once it changes, or can no longer be scaled", () => {
  expect(upgrade(module({ instances: 5 }), module({ instances: 2, definedSize: { instances: 2 } })).instances).toBe(2)
  expect(
    upgrade(module({ instances: 5 }), module({ keeps: 'state', fixedBecause: 'it has state but no key' })).instances,
  ).toBe(1)
})

test('a single instance with no state may change its key', () => {
  expect(upgrade(module({ inputs: by('a') }), module({ inputs: by('b') })).inputs).toEqual(by('b'))
})

test('an input that is dropped, or becomes feedback, leaves its share of the end mark behind', () => {
  const seqs = { a: 10, b: 200, in: 3000 }
  const current = spec('m', ['in', 'a', 'b'], [], { endBase: 1 })
  const { progress } = dealt(current)[0]!
  for (const [stream, seq] of Object.entries(seqs)) {
    progress.positions[`${stream}#1`] = progress.groups[0]!.positions[`${stream}#1`] = at(seq)
  }
  expect(upgraded(current, spec('m', ['in', input('b', { feedback: true })]), [progress]).endBase).toBe(2101)
})

test.each<[string, ModuleSpec, ModuleSpec]>([
  ['is a module, and cannot become a sink', module(), module({ kind: 'sink' })],
  ['their number cannot change', spec('m', []), spec('m', [], [], { instances: 2 })],
  ['has stored state', module({ keeps: 'state' }), module()],
  ['has stored its keys', module({ keeps: 'keys' }), module({ keeps: 'state' })],
  [
    'has state under another key',
    module({ keeps: 'state', fixedBecause: 'no key' }),
    module({ keeps: 'state', inputs: by('a') }),
  ],
  ['while it has state', module({ keeps: 'state', inputs: by('a') }), module({ keeps: 'state', inputs: by('b') })],
  ['Give it migrate(state, from)', module({ keeps: 'state' }), module({ keeps: 'state', stateVersion: 2 })],
  ['newer than', module({ keeps: 'state', stateVersion: 2 }), module({ keeps: 'state', migrates: true })],
  ['means nothing to', module({ keeps: 'state', operator: 'a join' }), module({ keeps: 'state' })],
  ['cannot change to broadcast', module(), module({ inputs: [input('in', { policy: 'broadcast' })] })],
  ['Scale it to 1', module({ instances: 2 }), module({ inputs: by('a') })],
])('an upgrade that would strand state or positions is refused: %s', (message, current, next) => {
  expect(() => upgrade(current, next)).toThrow(
    expect.objectContaining({ name: 'UsageError', message: expect.stringContaining(message) }),
  )
})
