import { expect, test } from 'vitest'
import { decide, policyOf } from '../../../dist/manager/policies/policy.js'
import { recordedLoad } from '../../../dist/manager/simulator/load.js'
import { simulateArrivals } from '../../../dist/manager/simulator/simulate.js'
import { changesIn, phases, situation } from './loads.js'

const auto = policyOf({ kind: 'auto' })

// In busy instances: on whole counts, and on the edges of the band around them.
test.each([0.7, 0.82, 0.92, 1, 1.4, 1.56, 1.64, 1.84, 2, 2.46, 2.76, 4])(
  'a steady load that keeps %d busy changes nothing in five minutes',
  (load) => {
    const run = simulateArrivals(phases(1, [load * 100, 330]), { serviceMs: 10, distribution: 'exponential' })
    expect(changesIn(run, 30, 330)).toEqual([])
    expect(run.meanLatencySeconds).toBeLessThan(0.15)
  },
)

test.each([1000, 10_000])('records of %i ms that come at random do not make the count swing', (serviceMs) => {
  const seconds = serviceMs / 10
  const run = simulateArrivals(phases(1, [2500 / serviceMs, seconds + 300]), { serviceMs, distribution: 'exponential' })
  expect(changesIn(run, seconds, seconds + 300)).toEqual([])
  expect(run.utilisation).toBeGreaterThan(0.4)
})

test.each([1, 5])('records that are written together every %i s are a steady load', (seconds) => {
  const times = Array.from({ length: 72_000 }, (_, at) => Math.floor(at / (200 * seconds)) * (1000 * seconds + 3))
  expect(changesIn(simulateArrivals(times, { serviceMs: 10 }), 60, 360)).toEqual([])
})

test.each([
  [0.1, 0.7],
  [10, 0.5],
  [10, 1],
  [10, 1.6],
  [10, 3],
  [50, 2],
])('with %d ms a record, a fourfold step from %d busy, and back, takes at most two changes', (serviceMs, load) => {
  const rate = (load * 1000) / serviceMs
  const run = simulateArrivals(phases(1, [rate, 20.1], [4 * rate, 30], [rate, 30]), { serviceMs, max: 64 })
  const [up, down] = [changesIn(run, 20.1, 50.1), changesIn(run, 50.1, 80)]
  expect(up[0]!.atSeconds).toBeLessThan(21.6)
  expect(up.length).toBeLessThanOrEqual(2)
  expect(down.length).toBeLessThanOrEqual(2)
  expect(up.at(-1)!.instances).toBeGreaterThan(4 * load)
  expect(up.at(-1)!.instances).toBeLessThanOrEqual(Math.ceil((4 * load) / 0.65))
  expect(down.at(-1)!.instances).toBeLessThanOrEqual(Math.ceil(load / 0.65))
})

test('records of microseconds, reported once a second, are sized by their true rate', () => {
  const lumps = situation((index) => ({
    arrived: 500_000,
    backlog: 500_000 * ((index + 1) % 4),
    ...(index % 4 === 3 && { finished: 2_000_000, busyMs: 4000 }),
  }))
  expect(decide(auto, lumps)).toEqual({
    instances: 5,
    reason: '2000000 records/s at 2 µs each keep 4 busy; backlog 0.',
  })
})

test('it follows work that becomes slower at the same rate', () => {
  const slower = situation((index) => ({ arrived: 25, finished: 25, busyMs: index < 232 ? 250 : 1000 }))
  expect(decide(auto, slower).instances).toBe(5)
})

test('a batch of slow records is spread before the first has finished', () => {
  const run = simulateArrivals(Array(40).fill(10_000), { serviceMs: 30_000 })
  expect(run.decisions[0]!.atSeconds).toBeLessThan(15)
  expect(run.seconds).toBeLessThan(300)
})

test('on two waves of load it beats a fixed count in latency and in cost', () => {
  const wave = (at: number, middle: number, width: number) => Math.exp(-(((at - middle) / width) ** 2))
  const counts = Array.from({ length: 720 }, (_, at) => 12 + 75 * wave(at, 240, 70) + 105 * wave(at, 540, 70))
  const times = [...recordedLoad({ times: counts.map((_, at) => at * 250), counts, periodMs: 250 }).times]
  const scaled = simulateArrivals(times, { serviceMs: 11 })
  const fixed = simulateArrivals(times, { serviceMs: 11, min: 4, max: 4 })
  expect(scaled.meanLatencySeconds).toBeLessThan(fixed.meanLatencySeconds / 4)
  expect(scaled.slowShare).toBeLessThan(fixed.slowShare / 8)
  expect(scaled.instanceSeconds).toBeLessThan(fixed.instanceSeconds * 0.9)
  expect(scaled.decisions.some(({ reason }) => reason.includes('rising to'))).toBe(true)
})
