import { afterAll, beforeAll, expect, test } from 'vitest'
import { describeWith } from '../servers/programs.js'
import { reportOn } from './report.js'
import { openVenue, type Venue } from './venues.js'

const SERVERS = [
  ['postgresql', 'postgres', [1, 2, 3, 4]],
  ['mongodb', 'mongodb', [6, 7]],
  ['mongodb', 'mongodb-sharded', [11, 12]],
] as const

for (const [kind, store, seeds] of SERVERS) {
  describeWith(kind, `the fault test with --store ${store}`, () => {
    let venue: Venue
    beforeAll(async () => {
      venue = await openVenue(store)
    }, 120_000)
    afterAll(() => venue?.close())

    test.concurrent.each(seeds)('seed %i agrees with the model', { timeout: 300_000 }, async (seed) => {
      const verdict = await venue.simulate(seed)
      expect(verdict.problems.length > 0 ? reportOn(seed, verdict, store) : '').toBe('')
    })
  })
}
