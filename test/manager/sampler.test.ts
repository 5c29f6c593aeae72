import { expect, test } from 'vitest'
import { fairShares } from '../../dist/manager/fair-share.js'
import { Sampler } from '../../dist/manager/sampler.js'
import { roomForShed, shouldShed } from '../../dist/manager/shedding.js'
import { interleaved, isWorthBalancing } from '../../dist/manager/slots.js'
import { latencyOf, noteLatency, together } from '../../dist/model/latencies.js'
import { BEGINNING } from '../../dist/model/log.js'
import { ALL_SLOTS } from '../../dist/model/slots.js'
import { spec } from './specs.js'

/** Two instances that are dealt records in turn. Each is given as its offset, its busy time and its epoch. */
function glance(now, head, instances, report?) {
  const ranks = instances.map(([offset, busyMs, epoch], rank) => {
    const groups = [
      { slots: ALL_SLOTS.filter((slot) => slot % 2 === rank), positions: { 'in#1': { ...BEGINNING, offset } } },
    ]
    return {
      host: 'h',
      epoch: epoch ?? rank + 1,
      progress: { groups, positions: {}, work: { busyMs, heldMs: 0, passed: busyMs / 10 } },
    }
  })
  const runtime = { ranks, instances: ranks.map(({ progress }) => progress) }
  return { now, spec: spec('m', ['in']), runtime, report, offsetOf: () => head }
}

function sampled(...glances) {
  const sampler = new Sampler()
  for (const each of glances) sampler.note(each)
  return sampler
}

test('a sample has what arrived and what was finished, and the true rate is over busy time only', () => {
  const { samples, load } = sampled(
    glance(0, 0, [
      [0, 0],
      [0, 0],
    ]),
    glance(1000, 100, [
      [100, 500],
      [60, 300],
    ]),
  )
  expect(samples).toMatchObject([{ ms: 1000, instances: 2, arrived: 100, finished: 80, backlog: 20, busyMs: 800 }])
  expect(load).toEqual({ arrivalRate: 100, trueRate: 100, busy: 0.4, held: 0 })
})

test("another instance's record is no backlog for one that has not yet looked at it", () => {
  const { samples } = sampled(
    glance(0, 0, [
      [0, 0],
      [0, 0],
    ]),
    glance(250, 1, [
      [1, 10],
      [0, 0],
    ]),
  )
  expect(samples[0]).toMatchObject({ finished: 1, backlog: 0 })
})

test('an instance that starts again counts its time from nothing', () => {
  const { samples } = sampled(
    glance(0, 0, [
      [0, 9000],
      [0, 0],
    ]),
    glance(250, 2, [
      [2, 10, 7],
      [2, 10],
    ]),
  )
  expect(samples[0]!.busyMs).toBe(20)
})

test('an instance that is held up is seen to be before its next step', () => {
  const { samples } = sampled(
    glance(0, 9, [
      [0, 0],
      [0, 0],
    ]),
    glance(
      250,
      9,
      [
        [0, 0],
        [0, 0],
      ],
      { stalled: 2 },
    ),
  )
  expect(samples[0]).toMatchObject({ busyMs: 0, heldMs: 500 })
})

test("percentiles are within 3% over several hosts' latencies", () => {
  const hosts = [0, 1].map(() => ({ counts: {}, sumMs: 0 }))
  for (let ms = 1; ms <= 1000; ms++) noteLatency(hosts[ms % 2]!, ms, 3)
  const { mean, ...percentiles } = latencyOf(together(hosts))!
  expect(mean).toBe(500.5)
  for (const [name, ms] of Object.entries(percentiles))
    expect(Math.abs(ms / (10 * Number(name.slice(1))) - 1)).toBeLessThan(0.03)
  expect(latencyOf(together([]))).toBeNull()
})

const [big, gpu] = [
  { id: 'big', capacity: 8 },
  { id: 'gpu', capacity: 2 },
]

test.each([
  [
    'what one does not want goes to the others',
    [
      [1, 2, big],
      [1, 20, big],
      [1, 20, big],
    ],
    [2, 3, 3],
  ],
  [
    'each gets its least, whatever the capacity',
    [
      [3, 5, gpu],
      [1, 5, gpu],
    ],
    [3, 1],
  ],
  [
    'a large least does not also grow while another is behind',
    [
      [4, 20, big],
      [1, 20, big],
    ],
    [4, 4],
  ],
  [
    'only hosts that can run a module count for it',
    [
      [1, 20, gpu],
      [1, 20, big, gpu],
    ],
    [2, 8],
  ],
])('capacity is shared fairly: %s', (_, wishes, shares) => {
  expect(fairShares(wishes.map(([min, wanted, ...hosts]) => ({ min, wanted, hosts })))).toEqual(shares)
})

test('slots are moved for load only where that clearly helps a busy instance', () => {
  const loaded = (loads) =>
    isWorthBalancing(
      interleaved(2),
      2,
      ALL_SLOTS.map((slot) => loads[slot] ?? 0),
    )
  expect(loaded({ 0: 450, 2: 450 })).toBe(true)
  expect(
    [
      { 0: 45, 2: 45 },
      { 0: 900, 2: 20 },
      { 0: 450, 1: 440 },
    ].map(loaded),
  ).toEqual([false, false, false])
})

test('shedding starts only at the maximum with a missed target, and lasts while records are shed', () => {
  const sample = { instances: 2, backlog: 50, latency: { p95: 300 } }
  const sheds = (changes) =>
    shouldShed({ targetMs: 200, sample, full: true, shedding: false, shedMsAgo: 1e9, ...changes })
  const onTime = { sample: { ...sample, latency: { p95: 150 } } }
  expect([{}, { full: false }, onTime, { sample: { ...sample, backlog: 1 } }].map(sheds)).toEqual([
    true,
    false,
    false,
    false,
  ])
  expect([100, 5000].map((shedMsAgo) => sheds({ ...onTime, shedding: true, shedMsAgo }))).toEqual([true, false])
  expect([0, 10, 50].map((backlog) => roomForShed(300, { instances: 2, backlog }, { trueRate: 100 }) > 0)).toEqual([
    true,
    true,
    false,
  ])
})
