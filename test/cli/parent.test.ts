import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { expect, test } from 'vitest'
import { isAccident, nextWaitMs } from '../../dist/cli/parent/death.js'
import { countOomKills } from '../../dist/cli/parent/oom-kills.js'
import { COUNT, hoarding } from './jobs.js'
import { eventually, type Running, readyPids, Sandbox } from './sandbox.js'

/** The process of the latest host, once so many have been ready. */
function hostPid(log: () => string, count: number): Promise<number> {
  return eventually(() => {
    expect(readyPids(log())).toHaveLength(count)
    return readyPids(log()).at(-1)!
  })
}

async function started(): Promise<Running & { sandbox: Sandbox; log(): string; pid: number }> {
  const sandbox = new Sandbox({ 'count.ts': COUNT })
  const running = sandbox.start('start', 'count.ts')
  const log = (): string => running.outcome.stderr
  return { ...running, sandbox, log, pid: await hostPid(log, 1) }
}

test('a host that aborts is started again with its state, and its files are not added again', async () => {
  const { sandbox, log, pid, ended } = await started()
  await sandbox.write('words', [{ word: 'a' }])
  await sandbox.ok('wait')
  writeFileSync(sandbox.path('count.ts'), 'half an edit')
  process.kill(pid, 'SIGABRT')
  const next = await hostPid(log, 2)
  expect(await sandbox.json('status')).toMatchObject({ hosts: [{ pid: next }] })
  await sandbox.write('words', [{ word: 'a' }])
  await sandbox.ok('wait')
  expect(await sandbox.json('state', 'count', 'a')).toEqual({ count: 2 })
  await sandbox.ok('stop')
  expect(await ended).toMatchObject({ status: 0, stderr: expect.stringMatching(/died at .* \(SIGABRT\)/) })
})

test('a detached host is started again too, as it was, and says so in its log', async () => {
  const sandbox = new Sandbox()
  const flags = ['--resource', 'gpu', '--resource', 'ssd', '--capacity', '7']
  const { pid, log } = await sandbox.json('start', '--detach', '--name', 'north', ...flags)
  expect(await sandbox.json('status')).toMatchObject({ hosts: [{ pid }] })
  process.kill(pid, 'SIGABRT')
  const next = await hostPid(() => readFileSync(log, 'utf8'), 2)
  expect(await sandbox.json('status')).toMatchObject({
    hosts: [{ name: 'north', pid: next, resources: ['gpu', 'ssd'], capacity: 7 }],
  })
})

test('stop --name keeps no other host from being started again', async () => {
  const { sandbox, log, pid } = await started()
  await sandbox.ok('start', '--detach', '--name', 'south')
  expect((await sandbox.ok('stop', '--name', 'south')).stderr).toBe('Host "south" has stopped.\n')
  process.kill(pid, 'SIGABRT')
  const next = await hostPid(log, 2)
  expect(await sandbox.json('status')).toMatchObject({ hosts: [{ pid: next }] })
})

test('kill -9 of the host ends its parent', async () => {
  const { pid, ended } = await started()
  process.kill(pid, 'SIGKILL')
  expect(await ended).toMatchObject({ status: 137, stderr: expect.stringContaining('is not started again') })
})

test('kill -9 of the parent leaves no host', async () => {
  const { sandbox, child, ended } = await started()
  child.kill('SIGKILL')
  // The host holds the same outputs open.
  await ended
  expect((await sandbox.call('status')).status).toBe(1)
})

test.each(['stop', 'SIGTERM'] as const)('%s ends a parent that is waiting to start a host again', async (how) => {
  const { sandbox, child, log, ended } = await started()
  for (const count of [1, 2, 3, 4]) process.kill(await hostPid(log, count), 'SIGABRT')
  await eventually(() => expect(log()).toContain('starts again in 2 s'))
  if (how === 'stop') await sandbox.ok('stop')
  else child.kill(how)
  expect((await ended).status).toBe(0)
  expect((await sandbox.call('status')).status).toBe(1)
})

test.each([
  ['grows a Map', 'for (const hoard = new Map(); ; ) hoard.set(hoard.size, hoard.size)'],
  ['asks for a huge array', "'x'.repeat(2 ** 28).split('')"],
])('a record whose call %s becomes a dead letter, and the other modules go on', async (_, greed) => {
  const sandbox = new Sandbox({ 'count.ts': COUNT, 'hoard.ts': hoarding(greed) })
  sandbox.env.NODE_OPTIONS = '--max-old-space-size=400'
  const { outcome } = sandbox.start('start', 'count.ts', 'hoard.ts')
  await hostPid(() => outcome.stderr, 1)
  await sandbox.write('words', [{ word: 'a' }, { word: 'all' }, { word: 'b' }])
  await sandbox.ok('wait', '--timeout', '40s')
  expect(outcome.stderr).toContain('The host died')
  expect(await sandbox.records('read', 'hoard.dead')).toMatchObject([{ record: { word: 'all' } }])
  expect(await sandbox.records('read', 'kept')).toEqual([{ word: 'a' }, { word: 'b' }])
  expect(await sandbox.records('read', 'counts')).toHaveLength(3)
})

test.each([
  [null, 'SIGABRT', false, true],
  [null, 'SIGSEGV', false, true],
  [null, 'SIGKILL', true, true],
  [1, null, false, true],
  [null, 'SIGKILL', false, false],
  [null, 'SIGQUIT', true, false],
  [0, null, true, false],
  [2, null, false, false],
] as const)('status %s, signal %s, kernel out of memory %s: an accident is %s', (status, signal, outOfMemory, is) => {
  expect(isAccident({ status, signal, outOfMemory })).toBe(is)
})

test('the wait doubles up to 30 s, and starts again after a host has lived for a minute', () => {
  expect([undefined, 250, 16_000].map((last) => nextWaitMs(last, 1000))).toEqual([250, 500, 30_000])
  expect(nextWaitMs(30_000, 60_000)).toBe(250)
})

test.each([
  [2, { 'proc/self/cgroup': '0::/app\n', 'sys/fs/cgroup/app/memory.events': 'oom 5\noom_kill 2\noom_group_kill 0\n' }],
  [
    3,
    {
      'proc/self/cgroup': '4:memory:/app\n0::/\n',
      'sys/fs/cgroup/memory/app/memory.oom_control': 'oom_kill_disable 0\nunder_oom 0\noom_kill 3\n',
    },
  ],
  [9, { 'proc/self/cgroup': '0::/\n' }],
])("the kernel's kills are counted in the control group, or else on the machine: %i", (count, files) => {
  const sandbox = new Sandbox()
  expect(countOomKills(sandbox.folder)).toBe(0)
  for (const [name, text] of Object.entries({ ...files, 'proc/vmstat': 'pgfault 1\noom_kill 9\n' })) {
    mkdirSync(dirname(sandbox.path(name)), { recursive: true })
    writeFileSync(sandbox.path(name), text)
  }
  expect(countOomKills(sandbox.folder)).toBe(count)
})
