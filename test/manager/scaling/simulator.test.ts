import { expect, test } from 'vitest'
import { policyOf } from '../../../dist/manager/policies/policy.js'
import { poissonLoad, recordedLoad } from '../../../dist/manager/simulator/load.js'
import { IDEAL } from '../../../dist/manager/simulator/setting.js'
import { simulate, simulateArrivals } from '../../../dist/manager/simulator/simulate.js'
import { phases } from './loads.js'

const textbook = (size: number, min: number, max: number) =>
  simulate(poissonLoad(0.25, 1_000_000, 1), {
    ...IDEAL,
    policy: policyOf({ kind: 'buffer', size }),
    min,
    max,
    serviceMs: 10_000,
    distribution: 'exponential',
    seed: 1,
    slowMs: 200,
  })

const expectWithin3Percent = (found: number, exact: number) => expect(Math.abs(found / exact - 1)).toBeLessThan(0.03)

test.each([
  [1, 1.806, 2.5565, 0.9779],
  [3, 9.286, 2.5088, 0.9965],
  [5, 17.167, 2.5014, 0.9994],
  [7, 25.141, 2.5002, 0.9999],
  [9, 33.136, 2.5, 1],
])('a buffer of %i agrees with its Markov chain', (size, wait, instances, utilisation) => {
  const run = textbook(size, 1, Number.POSITIVE_INFINITY)
  expectWithin3Percent(run.meanWaitSeconds, wait)
  expectWithin3Percent(run.meanInstances, instances)
  expect(run.utilisation).toBeCloseTo(utilisation, 2)
})

test.each([
  [3, 14.045],
  [4, 2.132],
])('%i fixed instances agree with Erlang C', (count, wait) => {
  expectWithin3Percent(textbook(1, count, count).meanWaitSeconds, wait)
})

test('slow records commit one by one, after their time in the store', () => {
  const run = simulateArrivals([0, 0, 0, 0], { serviceMs: 10, overheadMs: 5, min: 2, max: 2 })
  expect(run).toMatchObject({ meanWaitSeconds: 0.005, meanLatencySeconds: 0.02, instanceSeconds: 0.05 })
  expect(run.utilisation).toBe(0.8)
})

test('an instance is paid for while it starts, and then takes its share of what waits', () => {
  const setting = { policy: () => 2, serviceMs: 1000, intervalMs: 250, startupMs: 500, overheadMs: 0 }
  const run = simulateArrivals([0, 0], setting)
  expect(run).toMatchObject({ seconds: 1.75, instanceSeconds: 3.25, meanWaitSeconds: 0.375, changes: 1 })
})

test.each(['dealt', 'shared'] as const)('a count that never rests loses no record from a %s queue', (queue) => {
  const times = phases(1, [300, 30])
  const run = simulateArrivals(times, {
    policy: ({ samples }) => 1 + ((samples.at(-1)!.at / 50) % 7),
    serviceMs: 10,
    queue,
  })
  expect(run.records).toBe(times.length)
  expect(run.utilisation * run.instanceSeconds).toBeCloseTo(times.length / 100)
  const drawn = run.timeline.reduce((sum, { instances, seconds }) => sum + instances * seconds, 0)
  expect(drawn / run.instanceSeconds).toBeCloseTo(1, 1)
})

test('a seed repeats a run, and another does not', () => {
  const run = (seed: number) =>
    simulateArrivals(phases(1, [200, 5]), { serviceMs: 10, distribution: 'exponential', seed })
  expect(run(1)).toEqual(run(1))
  expect(run(1).meanWaitSeconds).not.toBe(run(2).meanWaitSeconds)
})

test('counts are spread over their period, sped up, and scaled without losing fractions', () => {
  const recording = { times: [5000, 6000, 9000], counts: [8, 1, 1], periodMs: 1000 }
  expect([...recordedLoad(recording, 2, 0.5).times]).toEqual([0, 125, 250, 375, 500])
})

test.each([
  [[], /no records/],
  [[5, 3], /must be in order/],
  [[0, Number.NaN], /must be in order/],
  [[0, 1e12], /control intervals/],
])('the times %j are refused', (times, message) => {
  expect(() => simulateArrivals(times, { serviceMs: 1 })).toThrow(message)
})
