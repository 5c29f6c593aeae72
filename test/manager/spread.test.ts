import fc from 'fast-check'
import { expect, test } from 'vitest'
import { type Demand, spread } from '../../dist/manager/spread.js'

type Host = Demand['hosts'][number]
type Seats = (string | null)[]

const RUNS = { seed: 1, numRuns: 300 }

const hostsOf = (capacities: number[]): Host[] => capacities.map((capacity, index) => ({ id: `h${index}`, capacity }))
const heldBy = (seats: Seats, { id }: Host) => seats.filter((seat) => seat === id).length
const totalOf = (hosts: readonly Host[]) => hosts.reduce((sum, { capacity }) => sum + capacity, 0)
const spreadOver = (hosts: Host[], count: number, current: Seats = []): Demand => ({
  count,
  hosts,
  current,
  way: 'spread',
})
const from = (demands: Demand[], seats: Seats[]) => demands.map((each, index) => ({ ...each, current: seats[index]! }))
const movesBetween = (before: Seats, after: Seats) => after.filter((seat, rank) => seat !== before[rank]).length

const capacity = fc.oneof(fc.integer({ min: 1, max: 16 }), fc.constantFrom(0.5, 1.5, 96))
const fleets = fc.array(capacity, { minLength: 1, maxLength: 8 }).map(hostsOf)
const counts = fc.array(fc.integer({ min: 1, max: 20 }), { minLength: 1, maxLength: 10 })

/** Modules of every way, each with its own choice of hosts, and now anywhere at all. */
const systems = fleets.chain((hosts) => {
  const demand = fc.record({
    count: fc.integer({ min: 1, max: 20 }),
    hosts: fc.oneof(fc.constant(hosts), fc.subarray(hosts)),
    current: fc.array(fc.constantFrom(null, 'gone', ...hosts.map(({ id }) => id)), { maxLength: 24, size: 'max' }),
    way: fc.constantFrom('spread', 'spread', 'each', 'together', 'staying'),
  })
  const sized = demand.map((each): Demand => (each.way === 'each' ? { ...each, count: each.hosts.length || 1 } : each))
  return fc.array(sized, { minLength: 1, maxLength: 8 })
})

function forEachModule(way: Demand['way'] | 'any', check: (demand: Demand, seats: Seats) => void): void {
  const property = fc.property(systems, (demands) => {
    for (const [index, seats] of spread(demands).entries())
      if (way === 'any' || way === demands[index]!.way) check(demands[index]!, seats)
  })
  fc.assert(property, RUNS)
}

test('every instance has a host that can run it, if there is one', () => {
  forEachModule('any', ({ count, hosts }, seats) => {
    expect(seats).toHaveLength(count)
    for (const seat of seats) expect(hosts.length > 0 ? hosts.map(({ id }) => id) : [null]).toContain(seat)
  })
})

test("a module's instances follow the capacities, to within one", () => {
  forEachModule('spread', ({ count, hosts }, seats) => {
    for (const host of hosts)
      expect(Math.abs(heldBy(seats, host) - (count * host.capacity) / totalOf(hosts))).toBeLessThan(1)
  })
})

test('a per-host module has one instance on each host, whatever its capacity', () => {
  forEachModule('each', ({ hosts }, seats) => expect(hosts.filter((host) => heldBy(seats, host) !== 1)).toEqual([]))
})

test('instances that must be together share a host', () => {
  forEachModule('together', (_, seats) => expect(new Set(seats).size).toBe(1))
})

test('sources and sinks stay for as long as their hosts do', () => {
  forEachModule('staying', ({ hosts, current }, seats) => {
    for (const [rank, seat] of seats.entries())
      if (hosts.some(({ id }) => id === current[rank])) expect(seat).toBe(current[rank])
  })
})

test('placing twice changes nothing', () => {
  const property = fc.property(systems, (demands) => {
    const seats = spread(demands)
    expect(spread(from(demands, seats))).toEqual(seats)
  })
  fc.assert(property, { ...RUNS, numRuns: 2000 })
})

test('modules of one instance each are shared out by capacity too', () => {
  const hosts = hostsOf([1, 2, 5])
  const seats = spread(Array(16).fill(spreadOver(hosts, 1))).flat()
  expect(hosts.map((host) => heldBy(seats, host))).toEqual([2, 4, 10])
})

/** The instances that moved, and those that the one host which came or went has or had. */
function change(counts: number[], before: Host[], after: Host[], host: Host) {
  const old = spread(counts.map((count) => spreadOver(before, count)))
  const seats = spread(counts.map((count, index) => spreadOver(after, count, old[index])))
  const moves = movesBetween(old.flat(), seats.flat())
  return { moves, needed: heldBy([...old, ...seats].flat(), host) }
}

// Rounding can call for a move between two other hosts, but seldom.
test.each(['joins', 'leaves'])('when a host %s, little moves but its own share', (event) => {
  const sum = { moves: 0, needed: 0 }
  for (const [rest, added, modules] of fc.sample(fc.tuple(fleets, capacity, counts), RUNS)) {
    const host = { id: 'other', capacity: added }
    const [before, after] = event === 'joins' ? [rest, [...rest, host]] : [[...rest, host], rest]
    const { moves, needed } = change(modules, before, after, host)
    expect(moves - needed).toBeLessThanOrEqual(modules.length + rest.length)
    sum.moves += moves
    sum.needed += needed
  }
  expect(sum.moves).toBeLessThan(1.1 * sum.needed)
})

test('100 hosts and 200 modules come to an even load, and a further host moves under 1% of it', () => {
  const hosts = hostsOf(Array.from({ length: 101 }, (_, index) => 2 ** (index % 4)))
  const modules = Array.from({ length: 200 }, (_, index) => 1 + ((index * 7) % 64))
  const old = spread(modules.map((count) => spreadOver(hosts.slice(0, 100), count)))
  const seats = spread(modules.map((count, index) => spreadOver(hosts, count, old[index]))).flat()
  for (const host of hosts)
    expect(Math.abs(heldBy(seats, host) - (seats.length * host.capacity) / totalOf(hosts))).toBeLessThan(2)
  expect(movesBetween(old.flat(), seats)).toBeLessThan(seats.length / 100)
})
