// Where instances run. None of it needs a server.
import { cpSync, rmSync } from 'node:fs'
import { expect, test, vi } from 'vitest'
import { Cluster, eventually, TEST_MS } from './cluster.js'

vi.setConfig({ testTimeout: TEST_MS })

const IMPORTS = "import { defineModule } from 'watershed-streams'\n"

const counter = (options: string): string => `${IMPORTS}
export const count = defineModule({
  name: 'count', input: { stream: 'words', key: 'word' }, output: 'counts', state: () => ({ count: 0 }), ${options}
  process({ word }, { state, emit }) { emit({ word, count: ++state.count, on: process.env.WATERSHED_MACHINE }) },
})`

const WORDS = Array.from({ length: 60 }, (_, word) => ({ word }))

/** Writes each word once more, and gives the hosts that counted them. */
async function countAgain(cluster: Cluster, count: number): Promise<string[]> {
  await cluster.client.write('words', WORDS)
  await cluster.caughtUp()
  const counts = (await cluster.read('counts')).slice((count - 1) * WORDS.length)
  expect(counts.sort((a, b) => a.word - b.word)).toMatchObject(WORDS.map(({ word }) => ({ word, count })))
  return [...new Set(counts.map(({ on }) => on))].sort()
}

test('instances follow capacities as hosts join and leave, with their state, and each host has its count', async () => {
  const cluster = await Cluster.open({ 'count.ts': counter('instances: 4,') })
  const { sandbox } = cluster
  await cluster.add('count.ts')
  const small = await cluster.start('small', { flags: ['--capacity', '1'] })
  expect(await countAgain(cluster, 1)).toEqual(['small'])

  await cluster.start('large', { flags: ['--capacity', '3', '--resource', 'ssd'] })
  await cluster.placed('count', ['small', 'large', 'large', 'large'])
  await cluster.caughtUp()
  expect(await countAgain(cluster, 2)).toEqual(['large', 'small'])
  const { stdout } = await sandbox.ok('status')
  expect(stdout).toMatch(/small \(manager\) │ small +│ +\d+ │ +1 │ +1 │ +│/)
  expect(stdout).toMatch(/large +│ large +│ +\d+ │ +3 │ +3 │ ssd/)
  expect(stdout).toMatch(/count .* large ×3 .*\n.* small /)

  expect((await sandbox.ok('stop')).stderr).toContain('No host was running on this machine')
  expect((await sandbox.call('stop', '--name', 'smal')).stderr).toContain('Did you mean "small"?')
  await sandbox.ok('stop', '--name', 'small')
  expect((await small.ended).status).toBe(0)
  await cluster.placed('count', Array(4).fill('large'))
  expect(await cluster.manager()).toBe('large')
  expect(await countAgain(cluster, 3)).toEqual(['large'])

  const counts = await cluster.read('counts')
  const [large, little] = ['large', 'small'].map((host) => counts.filter(({ on }) => on === host).length)
  const streams = await sandbox.json('streams', '--by-host')
  const byHost = (stream: string) => streams.find(({ name }: { name: string }) => name === stream).byHost
  expect(new Set(byHost('counts'))).toEqual(
    new Set([
      { host: 'large', records: large },
      { host: 'small', records: little },
    ]),
  )
  expect(byHost('words')).toEqual([{ host: null, records: 180 }])
  const table = (await sandbox.ok('streams', '--by-host')).stdout
  expect(table).toMatch(new RegExp(`large +│ +${large} │`))
  expect(table).toMatch(/words +│ \(from outside\) │ +180 │/)
})

test("'per-host' follows the hosts that qualify, until it is given a number", async () => {
  const cluster = await Cluster.open({ 'count.ts': counter("demands: ['gpu'],") })
  const gpu = { flags: ['--resource', 'gpu'] }
  const [, first] = await Promise.all([cluster.start('plain'), cluster.start('first', gpu), cluster.add('count.ts')])
  await cluster.sandbox.ok('scale', 'count', 'per-host')
  expect(await countAgain(cluster, 1)).toEqual(['first'])

  await cluster.start('second', { flags: [...gpu.flags, '--capacity', '50'] })
  await cluster.placed('count', ['first', 'second'])
  await cluster.caughtUp()
  expect(await countAgain(cluster, 2)).toEqual(['first', 'second'])
  expect((await cluster.sandbox.ok('modules')).stdout).toContain('2 (per-host)')

  first.child.kill('SIGTERM')
  await cluster.placed('count', ['second'])
  expect(await countAgain(cluster, 3)).toEqual(['second'])
  expect(await cluster.module('count')).toMatchObject({ instances: 1, scaling: 'per-host' })

  await cluster.sandbox.ok('scale', 'count', '2')
  await cluster.placed('count', ['second', 'second'])
})

test('a module waits, and says why, until a host has its resource and its variable', async () => {
  const cluster = await Cluster.open({ 'count.ts': counter("demands: ['gpu'], env: ['SHOP_KEY'],") })
  const { sandbox } = cluster
  await cluster.add('count.ts')
  expect((await sandbox.ok('modules')).stdout).toContain('"count" is waiting. No host is running.')

  const env = { SHOP_KEY: 'open-sesame' }
  await Promise.all([cluster.start('no-gpu', { env }), cluster.start('no-key', { flags: ['--resource', 'gpu'] })])
  const { stdout } = await sandbox.ok('status')
  expect(stdout).toMatch(/"count" is waiting\..*"no-gpu": it demands the resource "gpu"/)
  expect(stdout).toMatch(/"count" is waiting\..*"no-key": the environment variable SHOP_KEY is not set/)

  await cluster.start('both', { env, flags: ['--resource', 'gpu'] })
  expect(await countAgain(cluster, 1)).toEqual(['both'])
  expect(await cluster.module('count')).not.toHaveProperty('reason')
  expect(JSON.stringify(await cluster.client.status())).not.toContain('open-sesame')
})

test('run meets demands with --resource, and without it says what it lacks', async () => {
  const cluster = await Cluster.open({ 'count.ts': counter("demands: ['gpu'],") })
  await cluster.client.write('words', WORDS)
  const refused = await cluster.sandbox.call('run', 'count.ts')
  expect(refused).toMatchObject({ status: 1, stderr: expect.stringContaining('--resource gpu') })
  const flags = ['--resource', 'gpu', '--capacity', '1', '--print', 'counts']
  expect(await cluster.sandbox.records('run', 'count.ts', ...flags)).toHaveLength(WORDS.length)
})

test('a module from a folder that no host has runs where its package is, and names the host that lacks it', async () => {
  const shout = (folder: string) => ({
    [`${folder}/node_modules/shout/package.json`]: '{ "name": "shout", "type": "module", "exports": "./index.js" }',
    [`${folder}/node_modules/shout/index.js`]: 'export const shout = (text) => text.toUpperCase()',
  })
  const cluster = await Cluster.open({
    ...shout('laptop'),
    ...shout('full'),
    'bare/package.json': '{}',
    'laptop/mark.ts': "export const mark = '!'",
    'laptop/loud.ts': `${IMPORTS}
      import { shout } from 'shout'
      import { mark } from './mark.js'
      export const loud = defineModule({
        name: 'loud', input: 'words', output: 'shouts', instances: 2,
        process: ({ word }, { emit }) => emit({ word: shout(word) + mark }),
      })`,
  })
  const { sandbox } = cluster
  const adding = sandbox.startIn({ folder: 'laptop', env: { WATERSHED_MACHINE: 'laptop' } }, 'add', 'loud.ts')
  expect((await adding.ended).status).toBe(0)
  rmSync(sandbox.path('laptop'), { recursive: true })

  await cluster.start('bare', { folder: 'bare', flags: ['--capacity', '1'] })
  expect((await cluster.module('loud')).reason).toMatch(/host "bare": .* imports "shout", which is not installed/)

  await cluster.start('full', { folder: 'full', flags: ['--capacity', '1'] })
  await cluster.placed('loud', ['full', 'full'])
  await cluster.client.write('words', [{ word: 'hey' }])
  await cluster.caughtUp()
  expect(await cluster.read('shouts')).toEqual([{ word: 'HEY!' }])
  expect((await sandbox.ok('modules')).stdout).toMatch(/warning for "loud": .*host "bare": .* imports "shout"/)

  cpSync(sandbox.path('full/node_modules'), sandbox.path('bare/node_modules'), { recursive: true })
  await cluster.placed('loud', ['bare', 'full'])
  await eventually(async () => expect(await cluster.module('loud')).not.toHaveProperty('warnings'))
})
