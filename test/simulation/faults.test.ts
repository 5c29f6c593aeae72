import { expect, test } from 'vitest'
import { randomGraph } from './graph.js'
import { PLANTS } from './planted.js'
import { Random } from './random.js'
import { reportOn } from './report.js'
import { simulate } from './simulation.js'

const SEEDS = 200
const SEEDS_PER_TEST = 10

const seedsFrom = (first: number, count: number): number[] => Array.from({ length: count }, (_, index) => first + index)
/** These terminate a module after some of its slots have done an end, which must not be done twice. */
const RARE_SEEDS = [1121, 1223]
const firsts = seedsFrom(0, SEEDS / SEEDS_PER_TEST).map((index) => 1 + index * SEEDS_PER_TEST)

test.each(firsts)(`${SEEDS_PER_TEST} seeds from %i agree with the model, whatever befalls them`, async (first) => {
  const reports: string[] = []
  for (const seed of seedsFrom(first, SEEDS_PER_TEST)) {
    const verdict = await simulate(seed)
    if (verdict.problems.length > 0) reports.push(reportOn(seed, verdict))
  }
  expect(reports.join('\n\n')).toBe('')
})

test.each(RARE_SEEDS)('seed %i agrees with the model', async (seed) => {
  expect((await simulate(seed)).problems).toEqual([])
})

test('a seed replays exactly', async () => {
  for (const seed of seedsFrom(1, 6)) expect(await simulate(seed)).toEqual(await simulate(seed))
})

test('the first seeds meet every kind of mishap', async () => {
  const unmet = new Set([
    ...['join', 'stop', 'crash', 'unnoticed crash', 'stall', 'cut-off', 'outage', 'the manager'],
    ...['rescale', 'upgrade', 'add', 'failed commit', 'unanswered commit'],
    ...['lost revision', 'unanswered revision', 'late revision', 'resent revision'],
    ...['after a prepare', 'after a hand-over', 'during an adoption', 'terminate during a move'],
  ])
  for (let seed = 1; seed <= SEEDS && unmet.size > 0; seed++)
    for (const { event } of (await simulate(seed)).history) unmet.delete(event.replace(/:.*/, ''))
  expect([...unmet]).toEqual([])
})

test.each([
  ['no epoch check', PLANTS.noEpochCheck, 'tally'],
  ['state written outside the commit', PLANTS.stateOutsideCommit, 'tally'],
  ['a watermark that runs ahead', PLANTS.watermarkAhead, 'window'],
  ['an adoption that ignores the state changed since the prepare', PLANTS.staleAdoption, 'tally'],
])('an engine with %s is caught giving wrong results', async (_, plant, hurt) => {
  let caught = false
  for (let seed = 1; seed <= SEEDS && !caught; seed++) {
    if (!randomGraph(new Random(seed)).nodes.some(({ work }) => work.kind === hurt)) continue
    caught = (await simulate(seed, { plant })).problems.some((problem) => /\d+ missing and \d+ extra/.test(problem))
  }
  expect(caught).toBe(true)
})
