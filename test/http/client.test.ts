import { once } from 'node:events'
import type { RequestListener } from 'node:http'
import { runInNewContext } from 'node:vm'
import { build } from 'esbuild'
import { expect } from 'vitest'
import { connect, HttpError } from '../../dist/remote/index.js'
import { ROOT } from '../cli/sandbox.js'
import { collect, eventually, numbered, range, test } from '../engine/kit.js'
import { freePort } from '../servers/programs.js'
import { Api, listening, serve } from './kit.js'

test('a write is stored once through lost answers, 429 and 503', async ({ lab, ws }) => {
  const handler = ws.handler()
  const mishaps: RequestListener[] = [
    (_request, response) => response.writeHead(429, { 'retry-after': '0' }).end(),
    (_request, response) => response.writeHead(503).end('<html>'),
    (request, response) => {
      response.end = () => response.destroy()
      handler(request, response)
    },
  ]
  const url = await listening((request, response) => (mishaps.shift() ?? handler)(request, response))
  const { client } = new Api(url, (await ws.createToken({ admin: true })).token)
  const failures: unknown[] = []
  const onRetry = (error: Error): unknown => failures.push((error as HttpError).status ?? error.name)
  expect(await client.write('in', numbered(3), { onRetry })).toEqual({ offset: 0, count: 3, repeated: true })
  expect(failures).toEqual([429, 503, 'Unreachable'])
  for (const _ of range(2)) await client.write('in', { n: 3 }, { idempotencyKey: 'mine' })
  expect((await client.write('in', [])).count).toBe(0)
  expect(await lab.column('in')).toEqual(range(4))
})

test('what cannot pass is thrown', async ({ ws }) => {
  const api = await serve(ws)
  await expect(api.client.write('in', [{}, [1]])).rejects.toMatchObject({ status: 400, line: 2 })
  await expect(api.as('wrong').client.write('in', [{}])).rejects.toBeInstanceOf(HttpError)
  await expect(collect(api.client.read('none'))).rejects.toMatchObject({ status: 404 })
  await expect(collect(api.client.read('in', { filter: { $no: 1 }, follow: true }))).rejects.toThrow('unknown operator')
  await expect(collect(api.client.read('in', { folow: true } as never))).rejects.toThrow('Did you mean "follow"')
  expect(() => connect({ url: 'localhost:7470', token: 't' })).toThrow('needs a "url"')

  const { id, token } = await ws.createToken({ read: ['in'] })
  const revoked = api.as(token).client.read('in', { follow: true, onOpen: () => void ws.revokeToken(id) })
  await expect(collect(revoked)).rejects.toMatchObject({ status: 401 })

  const url = `http://127.0.0.1:${await freePort()}`
  await expect(connect({ url, token, patienceMs: 50 }).write('in', [{}])).rejects.toThrow('cannot be reached')
  const signal = AbortSignal.timeout(50)
  await expect(connect({ url, token }).write('in', [{}], { signal })).rejects.toMatchObject({ name: 'TimeoutError' })
  const other = connect({ url: await listening((_request, response) => response.end('<html>')), token })
  await expect(collect(other.read('in'))).rejects.toThrow('not a stream of a Watershed host')
})

test('a read that is cut again and again misses and doubles nothing', async ({ ws }) => {
  const records = range(300).map((n) => ({ n, text: 'é😀'.repeat(n), at: new Date(n), id: 2n ** 64n }))
  await ws.write('in', records)
  const handler = ws.handler()
  const url = await listening((request, response) => {
    const write = response.write.bind(response)
    // In the middle of an event, and mostly of a character.
    response.write = ((bytes: Buffer) => {
      if (bytes.length < 40_000) return write(bytes)
      write(bytes.subarray(0, 39_999), () => response.socket?.end())
      return false
    }) as never
    handler(request, response)
  })
  const { client } = new Api(url, (await ws.createToken({ read: ['in'] })).token)
  let cuts = 0
  expect(await collect(client.read('in', { last: 290, limit: 280, onRetry: () => cuts++ }))).toEqual(
    records.slice(10, 290),
  )
  expect(cuts).toBeGreaterThan(3)
  const [last] = await collect(
    client.read('in', { filter: { at: { $gt: new Date(298) } }, from: new Date(1), meta: true }),
  )
  expect(last).toMatchObject({ offset: 299, record: records[299] })
})

test('a follower of "now" that is cut off before its first record misses nothing, and ends by its signal', async ({
  ws,
}) => {
  await ws.write('in', numbered(3))
  const port = await freePort()
  const host = await ws.startHost({ port })
  const api = new Api(host.url!, (await ws.createToken({ admin: true })).token)
  const [over, news, seen] = [new AbortController(), new EventTarget(), [] as number[]]
  const onOpen = (): unknown => news.dispatchEvent(new Event('open'))
  const following = (async () => {
    for await (const { n } of api.client.read('in', { from: 'now', follow: true, signal: over.signal, onOpen }))
      seen.push(n)
  })()
  await once(news, 'open')
  await host.stop()
  await ws.write('in', numbered(2, 3))
  await ws.startHost({ port })
  await api.client.write('in', numbered(1, 5))
  await eventually(() => expect(seen).toEqual([3, 4, 5]))
  over.abort()
  await following
  for await (const _ of api.client.read('in', { follow: true })) break
  await eventually(async () => expect(await api.metric('http_readers')).toBe(0))
})

test('the client bundles for browsers, small, and works with only their globals', async ({ lab, ws }) => {
  const { outputFiles } = await build({
    stdin: { contents: "export * from 'watershed-streams/client'", resolveDir: ROOT },
    ...{ bundle: true, minify: true, write: false, platform: 'browser', globalName: 'client' },
  })
  const { text } = outputFiles![0]!
  expect(text.length).toBeLessThan(16_000)
  expect(text).not.toMatch(/\bBuffer\b|\bprocess\b/)
  const { url, token } = await serve(ws)
  const page = { fetch, Headers, URL, URLSearchParams, AbortController, TextDecoder, crypto, performance, atob, btoa }
  const script = `${text}; (async () => {
    const host = client.connect({ url: '.', token })
    await host.write('in', [{ raw: Uint8Array.of(0, 255), id: 2n ** 64n }])
    for await (const record of host.read('in')) return client.stringify(record)
  })()`
  const read = await runInNewContext(script, {
    ...page,
    setTimeout,
    clearTimeout,
    location: { href: `${url}/#x` },
    token,
  })
  expect(read).toBe('{"raw":{"$binary":{"base64":"AP8=","subType":"00"}},"id":18446744073709551616}')
  expect(await lab.read('in')).toEqual([{ raw: Uint8Array.of(0, 255), id: 2n ** 64n }])
})
