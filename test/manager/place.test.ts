import fc from 'fast-check'
import { expect, test } from 'vitest'
import { type Placed, place } from '../../dist/manager/place.js'
import { interleaved } from '../../dist/manager/slots.js'
import type { ModuleSpec } from '../../dist/model/catalog.js'
import { deal } from '../../dist/model/dealing.js'
import type { HostReport } from '../../dist/model/host.js'
import type { Placement, Rank } from '../../dist/model/placement.js'
import { input, spec } from './specs.js'

function host(id: string, changes: Partial<HostReport> = {}): HostReport {
  const fixed = { machine: 'm', disk: 'm', pid: 1, startedAt: 0, unfit: {}, modules: {} }
  return { id, name: id, resources: [], capacity: 2, ...fixed, ...changes }
}

const keyed = (changes: Partial<ModuleSpec>, name = 'm') => spec(name, [input('in', { policy: 'keyed' })], [], changes)

/** With a placement, it has been carried out, and its instances run. */
function placed(spec: ModuleSpec, placement: Placement | null = null, terminated = false): Placed {
  const ranks = (placement ? deal(spec, placement, []) : []).map(({ progress }, rank): Rank => {
    const host = placement!.hosts[rank]!
    return { host, epoch: host === null ? 0 : 1 + rank, progress, incoming: [] }
  })
  const instances = ranks.map(({ progress }) => progress)
  return { spec, runtime: { name: spec.name, terminated, placement, home: null, build: '', ranks, instances } }
}

const on = (...hosts: string[]): Placement => ({ count: hosts.length, hosts, owners: interleaved(hosts.length) })
const placementOf = (module: Placed, ...hosts: HostReport[]) => place([module], hosts)[0]?.[1]

test('through any changes of hosts and counts, instances are on hosts that may run them, and then stay there', () => {
  const report = fc.record({ capacity: fc.integer({ min: 1, max: 8 }), gpu: fc.boolean(), gone: fc.boolean() })
  const round = fc.record({
    reports: fc.array(report, { maxLength: 6 }),
    counts: fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 4, maxLength: 4 }),
  })
  const property = fc.property(fc.array(round, { minLength: 1, maxLength: 5 }), (rounds) => {
    const placements = new Map<string, Placement>()
    for (const { reports, counts } of rounds) {
      const hosts = reports.flatMap(({ capacity, gpu, gone }, index) =>
        gone ? [] : host(`h${index}`, { capacity, resources: gpu ? ['gpu'] : [] }),
      )
      const modules = [
        keyed({ instances: counts[0] }, 'keyed'),
        keyed({ instances: counts[1], demands: ['gpu'] }, 'demanding'),
        keyed({ scaling: 'per-host' }, 'everywhere'),
        spec('dealt', ['in'], [], { instances: counts[2] }),
        spec('limited', ['in'], [], { instances: counts[3], rateLimit: { calls: 1, perMs: 1 } }),
        spec('source', [], ['in'], { instances: 2 }),
      ].map((each) => placed(each, placements.get(each.name)))
      for (const [name, placement] of place(modules, hosts)) placements.set(name, placement)
      for (const { spec, runtime } of modules) {
        runtime.placement = placements.get(spec.name) ?? null
        const able = hosts.filter(({ resources }) => !spec.demands || resources.length > 0).map(({ id }) => id)
        const { count = 0, hosts: seats = [], owners = [] } = runtime.placement ?? {}
        for (const seat of seats) expect(able.length > 0 ? able : [null]).toContain(seat)
        if (able.length === 0) continue
        expect(count).toBe(spec.scaling ? able.length : spec.instances)
        expect(new Set(owners)).toEqual(new Set(spec.kind === 'source' ? [] : interleaved(count)))
        if (spec.rateLimit) expect(new Set(seats.slice(0, count)).size).toBe(1)
      }
      expect(place(modules, hosts)).toEqual([])
    }
  })
  fc.assert(property, { seed: 1, numRuns: 50 })
})

test('a module that is paused, or that no host can run, is not placed', () => {
  expect(place([placed(keyed({ paused: true })), placed(keyed({ demands: ['gpu'] }, 'n'))], [host('a')])).toEqual([])
})

test.each<[string, Partial<HostReport>]>([
  ['is stopping', { stopping: true }],
  ['is unfit for it', { unfit: { m: 'a package is missing.' } }],
  ['runs only other modules', { only: ['other'] }],
])('a module leaves a host that %s, and its slots keep their ranks', (_, changes) => {
  const module = placed(keyed({ instances: 2 }), on('a', 'b'))
  expect(placementOf(module, host('a', changes), host('b'))).toEqual(on('b', 'b'))
})

test('an instance that is scaled away keeps a host until it has handed over its slots and stopped', () => {
  const module = placed(keyed({ instances: 1 }), on('a', 'b'))
  const { runtime } = module
  runtime.placement = placementOf(module, host('a'), host('b'))!
  expect(runtime.placement).toEqual({ ...on('a'), hosts: ['a', 'b'] })
  expect(placementOf(module, host('a'))!.hosts).toEqual(['a', 'a'])
  runtime.ranks[1]!.progress.groups = []
  expect(placementOf(module, host('a'), host('b'))).toBeUndefined()
  Object.assign(runtime.ranks[1]!, { host: null, epoch: 0 })
  expect(placementOf(module, host('a'), host('b'))).toEqual(on('a'))
})

test("a rescale moves few of a keyed module's slots, and interleaves those of a round-robin one", () => {
  const ownersOf = (spec: ModuleSpec) => placementOf(placed(spec, on('a', 'a', 'a')), host('a'))!.owners
  expect(ownersOf(keyed({ instances: 4 })).filter((owner, slot) => owner !== slot % 3)).toEqual(Array(64).fill(3))
  expect(ownersOf(spec('m', ['in'], [], { instances: 4 }))).toEqual(interleaved(4))
})

test('a terminated module is not rescaled, but leaves a lost host until it has done its last work', () => {
  const module = placed(keyed({ instances: 5 }), on('a', 'b'), true)
  expect(placementOf(module, host('a'))).toEqual(on('a', 'a'))
  for (const progress of module.runtime.instances) progress.finished = true
  expect(placementOf(module, host('a'))).toBeUndefined()
})

test('a per-host module has at most 64 instances, no two on one host', () => {
  const hosts = Array.from({ length: 70 }, (_, index) => host(`h${index}`))
  const placement = placementOf(placed(keyed({ scaling: 'per-host' })), ...hosts)!
  expect([placement.count, new Set(placement.hosts).size]).toEqual([64, 64])
})
