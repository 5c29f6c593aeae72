import { rmSync } from 'node:fs'
import { expect, test } from 'vitest'
import { fragile, PER_MINUTE } from './jobs.js'
import { eventually, ndjson, recordsIn, Sandbox } from './sandbox.js'

const NUMBERS = [{ n: 1 }, { n: 2 }, { n: 3 }]

async function sendingWhileDown(options: string): Promise<Sandbox> {
  const sandbox = new Sandbox({ 'send.ts': fragile(options), down: '' })
  await sandbox.write('numbers', NUMBERS)
  await sandbox.ok('start', 'send.ts', '--detach')
  return sandbox
}

function visits(): Sandbox {
  const times = ['00:00:10', '00:02:00', '00:00:20']
  const records = times.map((time) => ({ at: `2025-03-01T${time}Z` }))
  return new Sandbox({ 'count.ts': PER_MINUTE, 'visits.ndjson': ndjson(records) })
}

test('redrive gives each dead letter back once', async () => {
  const sandbox = await sendingWhileDown('')
  await sandbox.ok('wait')
  rmSync(sandbox.path('down'))
  expect((await sandbox.ok('redrive', 'send')).stderr).toContain('Gave 3 records back to "send"')
  expect(await sandbox.json('redrive', 'send')).toEqual({ redriven: 0, skipped: 0 })
  await sandbox.ok('wait')
  expect(await sandbox.records('read', 'sent')).toEqual(NUMBERS)
  expect((await sandbox.call('redrive', 'sned')).status).toBe(2)
})

test.each([
  ['halted', "onError: 'halt',", /│ halted[\s\S]*"watershed resume send".*offset 0.*The service is down/],
  ['failing', 'pauseAfter: 2,', /│ failing[\s\S]*"send" is failing: .*The service is down/],
])('modules and status show a %s module with its reason', async (_, options, shown) => {
  const sandbox = await sendingWhileDown(options)
  await eventually(async () => expect((await sandbox.ok('modules')).stdout).toMatch(shown))
  expect((await sandbox.ok('status')).stdout).toMatch(shown)
})

test('run says how many records were late and exits 1, with the results of the rest', async () => {
  const { status, stdout, stderr } = await visits().call('run', 'count.ts', '--print', 'counts')
  expect(status).toBe(1)
  expect(recordsIn(stdout)).toEqual([{ count: 1 }, { count: 1 }])
  expect(stderr).toMatch(/1 record was late in "count"[\s\S]*00:00:20[\s\S]*--print count\.late/)
})

test('modules shows late records and the watermark', async () => {
  const sandbox = visits()
  sandbox.env.WATERSHED_STORE = 'store'
  expect((await sandbox.call('run', 'count.ts')).stderr).toContain('watershed read count.late --store store')
  expect((await sandbox.ok('modules')).stdout).toMatch(/late │ watermark[\s\S]*count .* 1 │ 2025-03-01T00:02:00.000Z/)
})
