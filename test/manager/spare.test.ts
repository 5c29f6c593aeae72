import { describe, expect, test } from 'vitest'
import { placeTasks, roomsOf, type Seated } from '../../dist/manager/spare.js'
import type { ModuleSpec } from '../../dist/model/catalog.js'
import type { HostReport } from '../../dist/model/host.js'
import type { ModuleRuntime, Placement } from '../../dist/model/placement.js'
import { hostReport } from '../store/contract/samples.js'
import { spec } from './specs.js'

type Seats = (string | null)[]

const NOW = 100_000
const host = (id: string, fields: Partial<HostReport> = {}): HostReport =>
  hostReport(id, { capacity: 4, resources: [], unfit: {}, ...fields })
const on = (hosts: Seats, resting?: Placement['resting']): Placement => ({
  count: hosts.length,
  hosts,
  owners: [],
  ...(resting ? { resting } : {}),
})
const runtime = (placement: Placement | null, finished: boolean[] = []): ModuleRuntime =>
  ({ placement, home: null, ranks: finished.map((each) => ({ progress: { finished: each } })) }) as ModuleRuntime

describe('room for replicas', () => {
  const module = (seats: Seats, busy: number, changes: Partial<ModuleSpec> = {}) => ({
    spec: spec('m', ['in'], [], { instances: seats.length, ...changes }),
    runtime: runtime(on(seats)),
    busy,
  })
  const rooms = (...modules: ReturnType<typeof module>[]) => [...roomsOf(modules, [host('a'), host('b')]).values()]

  test("is each host's capacity less the time that its instances are busy", () => {
    expect(rooms(module(['a', 'a', 'a', 'a'], 0))).toEqual([4, 4])
    expect(rooms(module(['a', 'a', 'b'], 1), module(['a', 'a'], 0.5))).toEqual([1, 3])
    expect(rooms(module(['a'], 0.7), module(['b'], 0.8))).toEqual([4, 3])
    expect(rooms(module(Array(6).fill('a'), 1), module(['b'], 1, { paused: true }))).toEqual([0, 4])
  })

  test('goes in full to what a policy has added, before that is busy', () => {
    const scaled = { instances: 1, scaling: { max: 4 } as never }
    expect(rooms(module(['a'], 0, scaled))).toEqual([4, 4])
    expect(rooms(module(['a', 'a', 'a', 'a'], 0, scaled))).toEqual([1, 4])
    expect(rooms(module(['a', 'a', 'a', 'a'], 1, scaled))).toEqual([0, 4])
  })
})

describe('replicas', () => {
  function task(
    id: string,
    seats: number | Placement,
    changes: Partial<ModuleSpec> = {},
    finished?: boolean[],
  ): Seated {
    const [instances, placement] = typeof seats === 'number' ? [seats, null] : [seats.count, seats]
    const own = { instances, task: { workflow: 'flow', id, order: '' }, ...changes }
    return { spec: spec(id, [], [], own), runtime: runtime(placement, finished) }
  }
  function placed(
    tasks: Seated[],
    rooms: Record<string, number>,
    nodes = 8,
    hosts = Object.keys(rooms).map((id) => host(id)),
  ) {
    const allowed = new Map(Object.entries({ flow: nodes, other: 1 }))
    return Object.fromEntries(placeTasks(tasks, hosts, new Map(Object.entries(rooms)), allowed, NOW))
  }

  test("go where there is most room, up to the room and to their workflow's nodes", () => {
    expect(placed([task('t', 4)], { a: 1, b: 2 })).toEqual({ t: on(['b', 'a', 'b', null]) })
    expect(placed([task('t', 2)], { a: 0 })).toEqual({})
    const other = task('u', 2, { task: { workflow: 'other', id: 'u', order: '' } })
    expect(placed([task('t', 3), other], { a: 8 }, 2)).toEqual({ t: on(['a', 'a', null]), u: on(['a', null]) })
  })

  test('of independent activities start side by side, and push out none that works', () => {
    expect(placed([task('t', 2), task('u', 2)], { a: 2 })).toEqual({ t: on(['a', null]), u: on(['a', null]) })
    expect(placed([task('u', 1), task('t', on(['a', 'a']))], { a: 2 })).toEqual({})
  })

  test('take the place of one that has finished or is paused', () => {
    expect(placed([task('t', on(['a', null]), {}, [true])], { a: 1 })).toEqual({ t: on([null, 'a']) })
    expect(placed([task('t', on(['a']), { paused: true }), task('u', 1)], { a: 1 })).toEqual({ u: on(['a']) })
  })

  test('rest when their room goes, and go on before any other starts', () => {
    const resting = on(['a', 'a'], { 1: NOW })
    expect(placed([task('t', on(['a', 'a']))], { a: 1 })).toEqual({ t: resting })
    expect(placed([task('t', resting)], { a: 1 })).toEqual({})
    expect(placed([task('u', 1), task('t', resting)], { a: 2 })).toEqual({ t: on(['a', 'a']) })
  })

  test('move after 30 s of rest, or at once if their host has gone', () => {
    const rested = (ms: number) => [task('t', on(['a'], { 0: NOW - ms }))]
    expect(placed(rested(29_000), { a: 0, b: 1 })).toEqual({})
    expect(placed(rested(31_000), { a: 0, b: 0 })).toEqual({})
    expect(placed(rested(31_000), { a: 0, b: 1 })).toEqual({ t: on(['b']) })
    const first = { 1: NOW - 31_000 }
    expect(placed([task('t', on(['a', 'a'], first))], { a: 0 })).toEqual({ t: on(['a', 'a'], { ...first, 0: NOW }) })
    expect(placed(rested(0), { b: 1 })).toEqual({ t: on(['b']) })
  })

  test('keep to the hosts that can run them', () => {
    const resources = ['gpu']
    const hosts = [host('a'), host('b', { resources, only: ['other/'] }), host('c', { resources, only: ['flow/'] })]
    expect(placed([task('t', 2, { demands: resources })], { a: 4, b: 4, c: 1 }, 8, hosts)).toEqual({
      t: on(['c', null]),
    })
  })
})
