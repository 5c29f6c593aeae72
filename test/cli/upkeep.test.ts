import { expect, test } from 'vitest'
import { copying } from './jobs.js'
import { eventually, ndjson, Sandbox } from './sandbox.js'

const NUMBERS = [{ n: 1 }, { n: 2 }, { n: 3 }]

test('read and streams say what retention has deleted', async () => {
  const sandbox = new Sandbox({ 'copy.ts': copying("retain: 'until-read'") })
  sandbox.env.WATERSHED_STORE = 'store'
  await sandbox.write('numbers', NUMBERS)
  await sandbox.ok('run', 'copy.ts')
  expect((await sandbox.ok('read', 'numbers')).stderr).toContain('deleted the first 3 records of "numbers"')
  expect((await sandbox.ok('read', 'copies')).stderr).toBe('')
  expect((await sandbox.ok('streams')).stdout).toMatch(/until-read[\s\S]*from offset 3/)
})

test('a write that maxLag holds back says for whom it waits, and goes on when that has caught up', async () => {
  const sandbox = new Sandbox({ 'copy.ts': copying("maxLag: 1, retain: '36h'"), 'more.ndjson': ndjson(NUMBERS) })
  await sandbox.write('numbers', NUMBERS)
  await sandbox.ok('add', 'copy.ts')
  await sandbox.ok('pause', 'copy')
  await sandbox.ok('start', '--detach')
  expect((await sandbox.ok('streams')).stdout).toMatch(/36h[\s\S]*maxLag 1/)
  const { outcome, ended } = sandbox.start('write', 'numbers', 'more.ndjson')
  await eventually(() => expect(outcome.stderr).toContain('Waiting for "copy"'))
  await sandbox.ok('resume', 'copy')
  expect((await ended).status).toBe(0)
})

test('a backup is restored to another store', async () => {
  const sandbox = new Sandbox()
  await sandbox.write('numbers', NUMBERS)
  await sandbox.ok('backup', 'copy.db')
  await sandbox.ok('restore', 'copy.db', '--store', 'other')
  expect(await sandbox.records('read', 'numbers', '--store', 'other')).toEqual(NUMBERS)
})
