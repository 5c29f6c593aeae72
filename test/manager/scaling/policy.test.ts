import { describe, expect, test } from 'vitest'
import { NO_HISTORY, withSample } from '../../../dist/manager/policies/history.js'
import { decide, policyOf } from '../../../dist/manager/policies/policy.js'
import { simulateArrivals } from '../../../dist/manager/simulator/simulate.js'
import { changesIn, phases, situation } from './loads.js'

const idle = situation(() => ({}))

test.each([
  [2.1, 3],
  [0.1 * 30, 3],
  [-5, 1],
  [Number.POSITIVE_INFINITY, 16],
  [{ instances: 4 }, 4],
])('the answer %j becomes %i instances', (answer, instances) => {
  expect(decide(() => answer as never, idle).instances).toBe(instances)
})

test.each([
  [undefined, /returned undefined\. It must return a number/],
  [null, /returned null/],
  [Number.NaN, /returned NaN/],
  ['3', /returned the text "3"/],
  [{ count: 3 }, /whose "instances" is undefined/],
  [{ instances: 3, reason: 7 }, /gave 7 as its "reason"/],
  [Promise.resolve(3), /returned a promise/],
])('the answer %o is refused', (answer, message) => {
  expect(() => decide(() => answer as never, idle)).toThrow(message)
})

test('a reason is kept short', () => {
  expect(decide(() => ({ instances: 1, reason: 'x'.repeat(5000) }), idle).reason).toHaveLength(200)
})

describe.each([{ kind: 'auto' }, { kind: 'buffer', size: 3 }, { kind: 'latency', targetMs: 200 }] as const)(
  '$kind',
  (spec) => {
    const policy = policyOf(spec)
    const behind = (index: number) => ({ arrived: 200, finished: 50, busyMs: 500, backlog: 150 * (index + 1) })

    test('grows a module that falls behind, and shrinks one that is idle', () => {
      expect(decide(policy, situation(behind)).instances).toBeGreaterThan(2)
      expect(decide(policy, idle).instances).toBe(1)
    })

    test.each([
      ['partly', { busyMs: 100, heldMs: 400 }],
      ['wholly', { finished: 0, busyMs: 0, heldMs: 500 }],
    ])('does not grow a module that is %s held by its output', (_, held) => {
      const decision = decide(
        policy,
        situation((index) => ({ ...behind(index), ...held })),
      )
      expect(decision).toEqual({ instances: 2, reason: expect.stringContaining('full output') })
    })

    test('does not grow for one hot key, and gives back what it cannot use', () => {
      const hot = (index: number) => ({ ...behind(index), hottest: 0.9 })
      for (const instances of [2, 16]) {
        expect(decide(policy, situation(hot, { instances }))).toEqual({
          instances: 2,
          reason: expect.stringContaining('One key takes 90%'),
        })
      }
    })

    test('keys that share the work evenly hold nothing back', () => {
      const even = situation((index) => ({ ...behind(index), hottest: 0.01 }))
      expect(decide(policy, even)).toEqual(decide(policy, situation(behind)))
    })

    test('answers within bounds from one empty sample', () => {
      const first = { ...idle, samples: [{ ...idle.samples[0]!, ms: 0, instances: 0 }], changedMsAgo: 0 }
      expect([1, 2]).toContain(decide(policy, first).instances)
    })

    test('takes a replay to the maximum, and comes back', () => {
      const times = [...Array(20_000).fill(0), ...phases(1, [5, 60])]
      const { decisions } = simulateArrivals(times, { policy, serviceMs: 10 })
      expect(decisions.find(({ instances }) => instances === 8)!.atSeconds).toBeLessThan(4)
      expect(decisions.at(-1)!.instances).toBe(1)
    })
  },
)

test('latency meets its target again after a step, and does not chase one that the work alone misses', () => {
  const times = phases(1, [100, 20], [400, 100])
  const run = (targetMs: number) =>
    simulateArrivals(times, { policy: policyOf({ kind: 'latency', targetMs }), serviceMs: 10, max: 64 })
  const met = run(200)
  expect(changesIn(met, 20, 21.5)).not.toEqual([])
  expect(met.p95LatencySeconds).toBeLessThan(0.2)
  expect(run(5).meanInstances).toBeLessThan(16)
})

test('history keeps a minute whole and an hour merged, and loses no record between them', () => {
  let history = NO_HISTORY
  const add = (from: number, to: number) => {
    for (let at = from; at < to; at++) history = withSample(history, { ...idle.samples[0]!, at: at * 250, arrived: 1 })
  }
  add(0, 4000)
  expect(history.samples).toHaveLength(240)
  expect(history.earlier.reduce((sum, { arrived }) => sum + arrived, 0)).toBe(4000 - 240)
  add(4000, 20_000)
  expect(history.earlier).toHaveLength(180)
})
