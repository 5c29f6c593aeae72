// The command line on a store that has a URL and a password.
import { execFileSync } from 'node:child_process'
import { appendFileSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { dirname } from 'node:path'
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest'
import { COUNT, MULTIPLY } from '../cli/jobs.js'
import { MAIN, type Outcome, readyPids, recordsIn, Sandbox } from '../cli/sandbox.js'
import { type PostgresServer, startPostgres } from '../servers/postgres.js'
import { describeWith, freePort } from '../servers/programs.js'
import { startProxy } from '../servers/proxy.js'
import { byPort, Cluster, eventually, passwordOf, TEST_MS } from './cluster.js'

vi.setConfig({ testTimeout: TEST_MS })

const ps = (field: string, pid: number): string =>
  execFileSync('ps', ['-ww', '-o', `${field}=`, '-p', String(pid)], { encoding: 'utf8' })

describeWith('postgresql', 'a store at a URL', () => {
  let server: PostgresServer
  beforeAll(async () => {
    server = await startPostgres()
  })
  afterAll(() => server?.stop())

  test('its password is in no output, log, file name or list of processes', async () => {
    const url = server.freshUrl()
    const sandbox = new Sandbox({ 'count.ts': COUNT })
    const outcomes: Outcome[] = []
    const call = async (status: number, ...args: string[]): Promise<Outcome> => {
      outcomes.push(await sandbox.call(...args, '--store', url))
      expect(outcomes.at(-1)!.status, outcomes.at(-1)!.stderr).toBe(status)
      return outcomes.at(-1)!
    }
    onTestFinished(async () => void (await sandbox.call('stop', '--store', url)))

    expect((await call(0, 'stop')).stderr).toContain('there is no store in postgres://watershed@127.0.0.1')
    await call(1, 'status')
    await call(0, 'add', 'count.ts')
    const { pid, log } = JSON.parse((await call(0, 'start', '--detach', '--name', 'rack/1', '--json')).stdout)
    const other = sandbox.start('start', '--store', url)
    await eventually(() => expect(other.outcome.stderr).toContain('is ready'))
    const hosts = [pid, ...readyPids(other.outcome.stderr)]
    const processes = [...hosts, ...hosts.map((host) => Number(ps('ppid', host)))].map((each) => ps('args', each))
    expect(processes.at(-1)).toContain('start --store postgres://watershed@')
    await Promise.all([call(0, 'status'), call(0, 'streams', '--by-host'), call(2, 'read', url)])
    await call(0, 'stop')
    expect((await other.ended).status).toBe(0)

    expect(log.startsWith(sandbox.path('state/watershed/'))).toBe(true)
    expect([statSync(dirname(log)).mode & 0o777, statSync(log).mode & 0o777]).toEqual([0o700, 0o600])
    const logged = readFileSync(log, 'utf8')
    expect(logged).toContain('"rack/1" is ready')
    const names = readdirSync(sandbox.folder, { recursive: true })
    expect(JSON.stringify([outcomes, other.outcome, processes, logged, names])).not.toContain(passwordOf(url))
  })

  test('a wrong password or port is told as that, and not as a store with no hosts', async () => {
    const sandbox = new Sandbox()
    const wrong = server.url.replace(passwordOf(server.url), 'not-the-one')
    const closed = byPort(wrong, await freePort())
    for (const command of ['status', 'start', 'stop']) {
      const [refused, unreached] = await Promise.all(
        [wrong, closed].map((url) => sandbox.call(command, '--store', url)),
      )
      expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining('refused the login') })
      expect(unreached).toMatchObject({ status: 1, stderr: expect.stringContaining('cannot be reached') })
      expect(refused!.stderr + unreached!.stderr).not.toMatch(/not-the-one|No host/)
    }
  })

  test('advice can be pasted, and never falls on the store that the environment names', async () => {
    const url = server.freshUrl()
    const sandbox = new Sandbox({ 'multiply.ts': MULTIPLY, 'numbers.ndjson': '{"n":-1}\n' })
    const { stderr } = await sandbox.call('run', 'multiply.ts', '--store', url)
    expect(stderr).not.toContain(passwordOf(url))
    expect(stderr).toContain("Set WATERSHED_STORE to the store's URL")
    const [, advice] = /Read them with: watershed (.*)/.exec(stderr)!
    const env = { ...sandbox.env, WATERSHED_STORE: url }
    const pasted = execFileSync('sh', ['-c', `"$0" "$1" ${advice}`, process.execPath, MAIN], { env, encoding: 'utf8' })
    expect(recordsIn(pasted)).toMatchObject([{ record: { n: -1 } }])

    sandbox.env.WATERSHED_STORE = 'another'
    expect((await sandbox.call('status', '--store', url)).stderr).toContain('watershed start --store "$STORE_URL"')
    sandbox.env.WATERSHED_STORE = url
    expect((await sandbox.call('status')).stderr).toContain('"watershed start".')
  })

  test('a host that is started again while the database is away keeps trying, until it is back or the host is stopped', async () => {
    const url = server.freshUrl()
    const proxy = await startProxy(server.port)
    onTestFinished(() => proxy.close())
    const cluster = await Cluster.open({ 'count.ts': COUNT }, url)
    const store = byPort(url, proxy.port)
    const hosts = await Promise.all(['patient', 'stopped'].map((name) => cluster.start(name, { store })))
    proxy.cut()
    for (const { pid } of hosts) process.kill(pid, 'SIGABRT')
    await eventually(() => {
      // So that each try fails at once.
      proxy.reset()
      for (const { outcome } of hosts) expect(outcome.stderr).toContain('cannot start yet, and keeps trying')
    })
    hosts[1]!.child.kill('SIGTERM')
    await eventually(() => {
      proxy.reset()
      expect(hosts[1]!.child.exitCode).toBe(0)
    })
    proxy.mend()
    proxy.reset()
    await cluster.add('count.ts')
    await cluster.client.write('words', [{ word: 'a' }])
    await cluster.caughtUp()
    expect(await cluster.read('counts')).toEqual([{ word: 'a', count: 1 }])
    expect(hosts[0]!.outcome.stderr.match(/The host died|cannot start yet/g)).toHaveLength(2)
    expect(hosts[0]!.outcome.stderr).not.toContain(passwordOf(url))
  })

  test('a file source and a file sink stay with their machine, and wait for it', async () => {
    const cluster = await Cluster.open(
      {
        'in.ndjson': '{"n":1}\n',
        'copy.ts': `import { fileSink, fileSource } from 'watershed-streams'
          export const read = fileSource({ name: 'read', path: 'in.ndjson', output: 'numbers', follow: true })
          export const save = fileSink({ name: 'save', path: 'out.ndjson', input: 'numbers' })`,
      },
      server.freshUrl(),
    )
    const { sandbox } = cluster
    const saved = (): string => readFileSync(sandbox.path('out.ndjson'), 'utf8')
    // The larger host sees files of the same names, which on a real machine would be other files.
    await Promise.all([
      cluster.start('large', { flags: ['--capacity', '50'] }),
      cluster.start('desk-1', { machine: 'desk' }),
    ])
    expect((await sandbox.startIn({ env: { WATERSHED_MACHINE: 'desk' } }, 'add', 'copy.ts').ended).status).toBe(0)
    await eventually(() => expect(saved()).toBe('{"n":1}\n'))
    for (const module of ['read', 'save']) await cluster.placed(module, ['desk-1'])
    await eventually(async () => expect((await cluster.module('save')).lag).toBe(0))

    await cluster.client.stop({ name: 'desk-1' })
    appendFileSync(sandbox.path('in.ndjson'), '{"n":2}\n')
    const waiting = { state: 'waiting', reason: expect.stringContaining('its file is on the machine "desk"') }
    expect(await cluster.client.modules()).toMatchObject([waiting, waiting])

    await cluster.start('desk-2', { machine: 'desk' })
    await eventually(() => expect(saved()).toBe('{"n":1}\n{"n":2}\n'))
    for (const module of ['read', 'save']) await cluster.placed(module, ['desk-2'])
  })
})
