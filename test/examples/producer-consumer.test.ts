import { join } from 'node:path'
import { expect, test } from 'vitest'
import { type Printed, ROOT, Sandbox } from '../cli/sandbox.js'

const EXAMPLE = join(ROOT, 'examples/producer-consumer/producer-consumer.ts')

const numbersOf = (results: Printed[]): number[] => results.map(({ number }) => number).sort((a, b) => a - b)
const upTo = (count: number): number[] => Array.from({ length: count }, (_, number) => number)

test('each cost adds work on its own side', async () => {
  const sandbox = new Sandbox()
  const digests = async (produceCost: number, consumeCost: number): Promise<number[]> => {
    const costs = ['--arg', `produceCost=${produceCost}`, '--arg', `consumeCost=${consumeCost}`]
    const results = await sandbox.records('run', EXAMPLE, '--arg', 'count=3', ...costs, '--print', 'results')
    return results.map(({ digest }) => digest)
  }
  expect(await digests(0, 0)).toEqual([0, 1, 2])
  const hashed = await digests(1, 0)
  expect(hashed).not.toEqual([0, 1, 2])
  expect(await digests(0, 1)).toEqual(hashed)
})

test('every number is consumed once, though the consumer is scaled on the way', async () => {
  const sandbox = new Sandbox()
  await sandbox.ok('start', EXAMPLE, '--detach', '--arg', 'count=3000', '--arg', 'consumeCost=300')
  await sandbox.ok('scale', 'consume', '2')
  await sandbox.ok('wait')
  expect(numbersOf(await sandbox.records('read', 'results'))).toEqual(upTo(3000))
})
