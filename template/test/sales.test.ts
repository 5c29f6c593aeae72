import assert from 'node:assert/strict'
import { test } from 'node:test'
import { crash, runModule } from 'watershed-streams/testing'
import { byCity, tally } from '../src/sales.js'
import type { Order } from '../src/streams.js'

const tea = (second: number): Order => ({
  id: second,
  at: new Date(1000 * second),
  city: 'Oslo',
  product: 'tea',
  cents: 280,
})

test('the tenth sale is a milestone, even across a crash', async () => {
  const sales = Array.from({ length: 10 }, (_, second) => tea(second))
  const results = await runModule(tally, [...sales.slice(0, 4), crash(), ...sales.slice(4)])
  assert.deepEqual(results, [{ product: 'tea', sold: 10, cents: 2800 }])
})

test("a city's takings are summed over five seconds", async () => {
  const results = await runModule(byCity, [tea(1), tea(4), tea(5)], { time: 'at' })
  assert.deepEqual(results, [
    { city: 'Oslo', from: new Date(0), orders: 2, cents: 560 },
    { city: 'Oslo', from: new Date(5000), orders: 1, cents: 280 },
  ])
})
