import { expect, test } from 'vitest'
import { isBottleneck } from '../../console/live/bottleneck.js'

const STEADY = { inputRate: 100, outputRate: 100, instances: 1, p50: null, p99: null }

test.each([
  ['is busy while its lag grows', 0.95, [50, 100, 150, 200], true],
  ['is busy under a standing backlog', 0.95, [900, 900, 900, 900], true],
  ['is busy but keeps up', 0.95, [10, 30, 5, 20], false],
  ['is busy and has nearly caught up', 0.95, [450, 350, 250, 150], false],
  ['lags only because it is held up', 0.1, [500, 1000, 1500, 2000], false],
])('a module that %s', (_, busy, lags, expected) => {
  const samples = lags.map((lag, second) => ({ ...STEADY, at: 1000 * second, lag, busy, held: 1 - busy }))
  expect(isBottleneck(samples)).toBe(expected)
})
