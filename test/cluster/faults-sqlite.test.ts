import { test } from 'vitest'
import { TEST_MS } from './cluster.js'
import { Ordeal } from './ordeal.js'

// No freeze: a process that is frozen inside a write keeps SQLite's lock, and nobody can take it away.
test('three hosts on a folder agree with a plain loop when the manager is killed', { timeout: TEST_MS }, async () => {
  const ordeal = await Ordeal.begin()
  await ordeal.kill('the manager')
  await ordeal.judge()
})
