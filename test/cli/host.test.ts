import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { COUNT, MISSPELT } from './jobs.js'
import { eventually, Sandbox } from './sandbox.js'

const words = (...list: unknown[]): object[] => list.map((word) => ({ word }))

async function counting(...list: unknown[]): Promise<Sandbox> {
  const sandbox = new Sandbox({ 'count.ts': COUNT })
  await sandbox.ok('start', 'count.ts', '--detach', '--name', 'north')
  await sandbox.write('words', words(...list))
  await sandbox.ok('wait')
  return sandbox
}

test('a detached host works until it is stopped, and logs to the store', async () => {
  const sandbox = await counting('a')
  expect(await sandbox.json('status')).toMatchObject({ hosts: [{ name: 'north' }], modules: [{ name: 'count' }] })
  expect((await sandbox.ok('status')).stdout).toMatch(/north[\s\S]*count +│ running/)
  expect((await sandbox.ok('stop')).stderr).toContain('"north" has stopped')
  expect(await sandbox.call('status')).toMatchObject({ status: 1, stderr: expect.stringContaining('No host') })
  expect(readFileSync(sandbox.path('.watershed/host.log'), 'utf8')).toContain('"north" is ready')
})

test('start --detach with a wrong file exits 2 and leaves no host', async () => {
  const sandbox = new Sandbox({ 'wrong.ts': MISSPELT })
  const outcome = await sandbox.call('start', 'wrong.ts', '--detach')
  expect(outcome).toMatchObject({ status: 2, stderr: expect.stringContaining('Did you mean "output"?') })
  expect((await sandbox.call('status')).status).toBe(1)
})

test('start --detach shows why the host itself could not start', async () => {
  const outcome = await new Sandbox().call('start', '--detach', '--name', '')
  expect(outcome).toMatchObject({ status: 2, stderr: expect.stringContaining('name') })
})

test.each(['SIGINT', 'SIGTERM', 'stop'] as const)('%s ends a host in the foreground cleanly', async (how) => {
  const sandbox = new Sandbox({ 'count.ts': COUNT })
  const { child, outcome, ended } = sandbox.start('start', 'count.ts')
  await eventually(() => expect(outcome.stderr).toContain('is ready'))
  if (how === 'stop') await sandbox.ok('stop')
  else child.kill(how)
  expect(await ended).toEqual({ status: 0, stdout: '', stderr: expect.stringContaining('has stopped') })
  expect((await sandbox.call('status')).status).toBe(1)
})

test('a module keeps its state through pause, scale and resume, and its stream outlives it', async () => {
  const sandbox = await counting('a')
  await sandbox.ok('pause', 'count')
  await sandbox.write('words', words('a'))
  expect(await sandbox.json('modules')).toMatchObject([{ state: 'paused', lag: 1 }])
  await sandbox.ok('scale', 'count', '2')
  await sandbox.ok('resume', 'count')
  await sandbox.ok('wait', '--timeout', '30s')
  expect(await sandbox.json('modules')).toMatchObject([{ instances: 2, lag: 0 }])
  expect(await sandbox.records('state', 'count')).toEqual([{ key: 'a', state: { count: 2 } }])
  await sandbox.ok('remove', 'count')
  expect(await sandbox.json('modules')).toEqual([])
  expect(await sandbox.records('read', 'counts')).toHaveLength(2)
})

test('reset must be told what becomes of old results', async () => {
  const sandbox = await counting('a')
  expect((await sandbox.call('reset', 'count')).status).toBe(2)
  await sandbox.ok('reset', 'count', '--outputs', 'keep')
  await sandbox.ok('wait')
  expect(await sandbox.records('read', 'counts')).toHaveLength(2)
  await sandbox.ok('reset', 'count', '--outputs', 'reset', '--from', 'now')
  await sandbox.ok('wait')
  expect(await sandbox.records('read', 'counts')).toEqual([])
})

test('state reaches a key as text or as JSON', async () => {
  const sandbox = await counting(1, '1', '1', '2', 'null')
  expect(await sandbox.json('state', 'count', '1')).toEqual({ count: 1 })
  expect(await sandbox.json('state', 'count', '"1"')).toEqual({ count: 2 })
  expect(await sandbox.json('state', 'count', '2')).toEqual({ count: 1 })
  expect(await sandbox.json('state', 'count', 'null')).toEqual({ count: 1 })
  expect(await sandbox.call('state', 'count', 'absent')).toMatchObject({ status: 1, stdout: '' })
})

test('with no host, add says so and wait gives up', async () => {
  const sandbox = new Sandbox({ 'count.ts': COUNT })
  await sandbox.write('words', words('a'))
  expect((await sandbox.ok('add', 'count.ts')).stderr).toMatch(/Added "count"[\s\S]*No host is running/)
  expect(await sandbox.json('add', 'count.ts')).toMatchObject({ modules: [{ name: 'count', change: 'unchanged' }] })
  expect((await sandbox.call('wait', '--timeout', '100')).status).toBe(1)
  const misspelt = await sandbox.call('pause', 'cuont')
  expect(misspelt).toMatchObject({ status: 2, stderr: expect.stringContaining('Did you mean "count"?') })
})
