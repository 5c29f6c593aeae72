// Promises about a whole module, which must hold when its parts lie on different hosts.
import { rmSync } from 'node:fs'
import { expect, test, vi } from 'vitest'
import { Cluster, eventually, TEST_MS } from './cluster.js'

vi.setConfig({ testTimeout: TEST_MS })

const IMPORTS = "import { defineModule, defineSource, defineStream } from 'watershed-streams'\n"

async function onTwoHosts(job: string, files: Record<string, string> = {}): Promise<Cluster> {
  const cluster = await Cluster.open({ 'job.ts': IMPORTS + job, ...files })
  await Promise.all(['east', 'west'].map((name) => cluster.start(name, { flags: ['--resource', name] })))
  await cluster.add('job.ts')
  return cluster
}

const numbers = (count: number) => Array.from({ length: count }, (_, n) => ({ n }))

test('a rate limit is not multiplied by the hosts', async () => {
  const cluster = await onTwoHosts(`export const call = defineModule({
    name: 'call', input: 'numbers', output: 'calls', instances: 2, rateLimit: { calls: 10, per: '500ms' },
    process: (_, { emit }) => emit({ at: Date.now(), on: process.env.WATERSHED_MACHINE }),
  })`)
  await eventually(async () => expect((await cluster.module('call')).hosts).toHaveLength(2))
  const before = Date.now()
  await cluster.client.write('numbers', numbers(50))
  await cluster.caughtUp()
  const calls = await cluster.read('calls')
  expect(calls).toHaveLength(50)
  expect(new Set(calls.map(({ on }) => on)).size).toBe(1)
  // Four whole stretches pass before the last ten, less the rounding of clocks.
  expect(Math.max(...calls.map(({ at }) => at)) - before).toBeGreaterThan(1900)
  await expect(cluster.client.scale('call', 'per-host')).rejects.toThrow('rateLimit')
})

test('maxLag holds back a producer on another host, and lets it go on', async () => {
  const job = `import { existsSync } from 'node:fs'
    import { setTimeout as sleep } from 'node:timers/promises'
    const jobs = defineStream({ name: 'jobs', maxLag: 100 })
    export const make = defineSource({
      name: 'make', output: jobs, finite: true, demands: ['east'],
      async *read({ position = 0 }) { for (let n = position; n < 1000; n++) yield { records: [{ n }], position: n + 1 } },
    })
    export const work = defineModule({
      name: 'work', input: jobs, output: 'done', demands: ['west'], timeout: '10m',
      async process(job, { emit }) {
        do await sleep(1)
        while (existsSync('hold'))
        emit(job)
      },
    })`
  const cluster = await onTwoHosts(job, { hold: '' })
  await Promise.all([cluster.placed('make', ['east']), cluster.placed('work', ['west'])])
  await eventually(async () => expect((await cluster.module('work')).lag).toBeGreaterThanOrEqual(100))
  rmSync(cluster.sandbox.path('hold'))
  let lagMax = 0
  await eventually(async () => {
    const { lag, state } = await cluster.module('work')
    lagMax = Math.max(lagMax, lag)
    expect(state).toBe('ended')
  })
  // The bound of one start, and three steps for another.
  expect(lagMax).toBeLessThanOrEqual(250)
  expect(await cluster.read('done')).toEqual(numbers(1000))
})

test('terminate on one host ends the instances on all, each with one onEnd', async () => {
  const cluster = await onTwoHosts(`export const seek = defineModule({
    name: 'seek', input: 'numbers', output: 'ends', instances: 2,
    process({ n }, { terminate }) { if (n === 7) terminate() },
    onEnd: ({ emit }) => emit({ on: process.env.WATERSHED_MACHINE }),
  })`)
  await cluster.placed('seek', ['east', 'west'])
  await cluster.client.write('numbers', numbers(10))
  await eventually(async () => expect(await cluster.module('seek')).toMatchObject({ state: 'terminated', hosts: [] }))
  expect((await cluster.read('ends')).map(({ on }) => on).sort()).toEqual(['east', 'west'])
})
