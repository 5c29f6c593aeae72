import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { type AddressInfo, connect, createServer } from 'node:net'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, onTestFinished, test } from 'vitest'
import { describeWith, freePort } from '../../servers/programs.js'
import { startProxy } from '../../servers/proxy.js'
import { all, commitOf, item, placesOn, put } from '../backend-contract/samples.js'
import { changed, failure, open, sql, suiteServer } from './scratch.js'

const PATIENTLY = { timeout: 20_000 }

describeWith('postgresql', 'PostgreSQL in trouble', () => {
  const server = suiteServer({ synchronous_commit: 'off', wal_writer_delay: '10s' })

  async function throughProxy(url: string) {
    const proxy = await startProxy(server().port)
    onTestFinished(() => proxy.close())
    return { proxy, far: changed(url, { port: `${proxy.port}` }) }
  }

  test.each(['fast', 'immediate'] as const)('a %s restart loses no commit and no watcher', async (mode) => {
    const backend = await open(server().freshUrl())
    let heard = 0
    backend.watch((revision) => {
      heard = revision
    })
    await put(backend, { items: [item('s', 0)] })
    await server().restart(mode)
    await expect.poll(() => placesOn(backend, 's'), PATIENTLY).toEqual([0])
    await put(backend, {})
    await expect.poll(() => heard, PATIENTLY).toBe(2)
  })

  test('a black hole fails every call, queued ones too, and the next after it works', async () => {
    const { proxy, far } = await throughProxy(server().freshUrl())
    const backend = await open(far)
    await Promise.all([backend.look(0), backend.look(0), backend.read(all('s'), 1)])
    proxy.cut()
    const reads = Array.from({ length: 50 }, () => backend.read(all('s'), 1))
    const calls = [open(far), backend.commit(commitOf(1)), ...reads]
    for (const message of await Promise.all(calls.map((call) => failure(far, call)))) {
      expect(message).toMatch(/^Unreachable: .*no answer for \d+ seconds/)
    }
    proxy.mend()
    await put(backend, {})

    proxy.cut()
    const cutShort = failure(far, backend.look(0))
    await backend.close()
    expect(await cutShort).toMatch(/is closed/)
  })

  test('a watcher learns of the commits that it missed', async () => {
    const url = server().freshUrl()
    const { proxy, far } = await throughProxy(url)
    const [near, heard] = [await open(url), [0]]
    ;(await open(far)).watch((revision) => heard.push(revision))
    await put(near, {})
    await expect.poll(() => heard, PATIENTLY).toEqual([0, 1])
    proxy.cut()
    await put(near, {})
    await put(near, {})
    proxy.reset()
    proxy.mend()
    await expect.poll(() => heard, PATIENTLY).toEqual([0, 1, 3])
  })

  test.each([
    ['half way through', 500_000, 0],
    ['just short of the end of', 5, 1],
  ])('a client that stops %s a commit holds nobody up', async (_, unsentBytes, revision) => {
    let allowance = Number.POSITIVE_INFINITY
    let sent = 0
    const relay = createServer((client) => {
      const target = connect(server().port, '127.0.0.1').on('error', () => {})
      target.pipe(client)
      client.on('error', () => {}).on('close', () => target.destroy())
      client.on('data', (bytes) => {
        target.write(bytes.subarray(0, Math.max(0, allowance - sent)))
        sent += bytes.length
      })
    })
    onTestFinished(() => void relay.close())
    await once(relay.listen(0, '127.0.0.1'), 'listening')
    const url = server().freshUrl()
    const near = await open(url)
    const far = await open(changed(url, { port: `${(relay.address() as AddressInfo).port}` }))
    const items = [item('s', 0, new Uint8Array(1_000_000))]

    // One that is refused shows how long the request is.
    sent = 0
    expect(await far.commit(commitOf(9, { items }))).toBe(false)
    const size = sent
    allowance = 2 * size - unsentBytes
    far.commit(commitOf(1, { items })).catch(() => {})
    await expect.poll(() => sent).toBe(2 * size)
    await expect.poll(async () => (await near.look(0)).revision, PATIENTLY).toBe(revision)
    expect(await near.commit(commitOf(revision + 1))).toBe(true)
  })

  test('a process uses six connections at most, and idle ones do not keep it alive', async () => {
    const url = `${server().freshUrl()}&application_name=counted`
    const backend = await open(url)
    backend.watch(() => {})
    await Promise.all(Array.from({ length: 30 }, () => [backend.look(0), backend.read(all('s'), 1)]).flat())
    const count = () =>
      sql(server().url, `SELECT count(*)::int FROM pg_stat_activity WHERE application_name = 'counted'`)
    await expect.poll(count, PATIENTLY).toEqual([[6]])
    await backend.close()
    await expect.poll(count, PATIENTLY).toEqual([[0]])

    const script = `
      const { openPostgresBackend } = await import('${new URL('../../../dist/store/postgres/backend.js', import.meta.url)}')
      const backend = await openPostgresBackend(process.env.STORE, { create: false })
      console.log((await backend.look(0)).revision)`
    const options = { env: { STORE: url }, timeout: 30_000 }
    const output = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], options)
    expect(output).toEqual({ stdout: '0\n', stderr: '' })
  })

  test('a server that is not there is unreachable', async () => {
    const url = changed(server().url, { port: `${await freePort()}` })
    expect(await failure(url)).toMatch(/^Unreachable: The store "postgres:\/\/watershed@127.*ECONNREFUSED/)
  })

  test('a standby is unreachable until it is promoted', async () => {
    const url = server().freshUrl()
    const backend = await open(url)
    writeFileSync(join(server().folder, 'standby.signal'), '')
    await server().restart()
    await expect.poll(() => failure(url, placesOn(backend, 's')), PATIENTLY).toMatch(/^Unreachable: .* on a standby/)
    await sql(url, 'SELECT pg_promote()')
    await put(backend, {})
  })
})
