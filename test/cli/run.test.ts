import { existsSync } from 'node:fs'
import { expect, test } from 'vitest'
import { progressLine } from '../../dist/cli/progress.js'
import type { ModuleStatus } from '../../dist/client/types.js'
import { ENDLESS, MISSPELT, MULTIPLY } from './jobs.js'
import { eventually, ndjson, recordsIn, Sandbox } from './sandbox.js'

const multiplying = (...numbers: number[]): Sandbox =>
  new Sandbox({ 'job.ts': MULTIPLY, 'numbers.ndjson': ndjson(numbers.map((n) => ({ n }))) })

test('a run with no store prints only its results, and leaves nothing behind', async () => {
  const sandbox = multiplying(1, 2)
  const outcome = await sandbox.call('run', 'job.ts', '--print', 'products')
  expect(outcome).toEqual({ status: 0, stdout: '{"product":2}\n{"product":4}\n', stderr: '' })
  expect(sandbox.temporaryStores()).toEqual([])
  expect(existsSync(sandbox.path('.watershed'))).toBe(false)
})

test('--print and --arg may be repeated, and an argument takes the type of its default', async () => {
  const flags = ['--print', 'numbers', '--print', 'products', '--arg', 'by=10', '--arg', 'plus=1']
  const records = await multiplying(3).records('run', 'job.ts', ...flags)
  expect(records.map((record) => JSON.stringify(record)).sort()).toEqual(['{"n":3}', '{"product":31}'])
})

test('a resumed run that finds nothing new says so, and prints no old results', async () => {
  const sandbox = multiplying(1)
  const args = ['run', 'job.ts', '--print', 'products', '--store', 'kept']
  expect(await sandbox.ok(...args)).toMatchObject({ stdout: '{"product":2}\n', stderr: '' })
  expect(await sandbox.ok(...args)).toMatchObject({ stdout: '', stderr: expect.stringContaining('Nothing new') })
})

test('dead records are counted, with the first cause, its line and where to read them', async () => {
  const sandbox = multiplying(-1, 5, -2)
  const { status, stdout, stderr } = await sandbox.call('run', 'job.ts', '--print', 'products', '--store', 'kept')
  expect({ status, stdout }).toEqual({ status: 1, stdout: '{"product":10}\n' })
  expect(stderr).toContain('2 records were dead in "multiply"')
  expect(stderr).toMatch(/RangeError: -1 is negative\n.*job\.ts:7:/)
  expect(stderr).toContain('watershed read multiply.dead --store kept')
  expect(await sandbox.records('read', 'multiply.dead', '--store', 'kept')).toHaveLength(2)
})

test('with a temporary store several dead records are shown, since they cannot be read later', async () => {
  const { status, stderr } = await multiplying(-1, -2, -3, -4, -5, -6, -7).call('run', 'job.ts')
  expect(status).toBe(1)
  expect(stderr).toContain('7 records were dead')
  expect(stderr.match(/is negative/g)).toHaveLength(5)
})

test('an unreadable line is reported with its file and number', async () => {
  const sandbox = new Sandbox({ 'job.ts': MULTIPLY, 'numbers.ndjson': '{"n":1}\n{"n":\n' })
  const { status, stderr } = await sandbox.call('run', 'job.ts')
  expect(status).toBe(1)
  expect(stderr).toContain('Line 2 of "numbers.ndjson"')
})

test('a wrong definition exits 2 without a stack, and the temporary store goes', async () => {
  const sandbox = new Sandbox({ 'job.ts': MISSPELT })
  const { status, stderr } = await sandbox.call('run', 'job.ts')
  expect(status).toBe(2)
  expect(stderr).toContain('Did you mean "output"?')
  expect(stderr).not.toMatch(/^\s+at /m)
  expect(sandbox.temporaryStores()).toEqual([])
})

test.each(['SIGINT', 'SIGTERM'] as const)('%s stops a run, and the temporary store goes', async (signal) => {
  const sandbox = new Sandbox({ 'job.ts': ENDLESS })
  const { child, outcome, ended } = sandbox.start('run', 'job.ts', '--print', 'ticks')
  await eventually(() => expect(outcome.stdout).toContain('tick'))
  expect(sandbox.temporaryStores()).toHaveLength(1)
  child.kill(signal)
  expect(await ended).toMatchObject({ status: 1, stderr: expect.stringContaining('Stopped before the end') })
  expect(sandbox.temporaryStores()).toEqual([])
})

test('an interrupted run has printed exactly what it committed', async () => {
  const sandbox = new Sandbox({ 'job.ts': ENDLESS })
  const { child, outcome, ended } = sandbox.start('run', 'job.ts', '--print', 'ticks', '--store', 'kept')
  await eventually(() => expect(outcome.stdout).toContain('{"tick":3}'))
  child.kill('SIGINT')
  expect(recordsIn((await ended).stdout)).toEqual(await sandbox.records('read', 'ticks', '--store', 'kept'))
})

test('a run stops when the reader of its output leaves', async () => {
  const sandbox = new Sandbox({ 'job.ts': ENDLESS })
  const { child, ended } = sandbox.start('run', 'job.ts', '--print', 'ticks')
  child.stdout.once('data', () => child.stdout.destroy())
  expect(await ended).toMatchObject({ status: 0, stderr: expect.stringContaining('standard output closed') })
  expect(sandbox.temporaryStores()).toEqual([])
})

test('the progress line has a bar only when a source knows its size', () => {
  const source = { kind: 'source', outputRate: 1234.4, lag: 0 } as ModuleStatus
  const consumer = { kind: 'module', outputRate: 9, lag: 50 } as ModuleStatus
  expect(progressLine([source, consumer])).toBe('1,234 records/s, 50 waiting')
  expect(progressLine([{ ...source, progress: { done: 1, total: 4 } }])).toMatch(/^█{6}░{18} 25% read/)
})
