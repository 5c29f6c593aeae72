import { once } from 'node:events'
import { readdirSync, readFileSync } from 'node:fs'
import { createServer, type IncomingHttpHeaders, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { join } from 'node:path'
import { expect, onTestFinished, vi } from 'vitest'
import { endpointOf } from '../../dist/connectors/webhook/endpoint.js'
import { idempotencyKeyOf, post } from '../../dist/connectors/webhook/post.js'
import { UsageError, ValueError, webhookSink } from '../../dist/index.js'
import { eventually, groupBy, numbered, range, test } from '../engine/kit.js'

interface Request {
  path: string
  headers: IncomingHttpHeaders
  key: string
  body: string
  /** Among those with this key, from 1. */
  attempt: number
}

async function serve(
  answer: (request: Request, response: ServerResponse) => unknown = (_, response) => response.end(),
) {
  const requests: Request[] = []
  const server = createServer((incoming, response) => {
    const chunks: Buffer[] = []
    incoming
      .on('data', (chunk) => chunks.push(chunk))
      .on('end', () => {
        const { url, headers } = incoming
        const key = String(headers['idempotency-key'])
        const attempt = requests.filter((earlier) => earlier.key === key).length + 1
        requests.push({ path: url!, headers, key, body: Buffer.concat(chunks).toString(), attempt })
        answer(requests.at(-1)!, response)
      })
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close().closeAllConnections())
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests }
}

const sink = (options: string, name = 'hook'): string =>
  `import { webhookSink } from 'watershed-streams'
   export const hook = webhookSink({ name: '${name}', input: 'in', ${options} })`

const tryOnce = (url: string) => post(endpointOf('Sink', url, {}), '{}', 'id', 30_000).catch((error) => error)

test('each record is posted in its text form, in order, with a key of its own', async ({ lab }) => {
  const { url, requests } = await serve()
  await lab.run(sink(`url: '${url}/a?b', headers: { 'X-Team': 'ops' }`, '通知'), {
    in: [{ at: new Date(0), id: 2n ** 60n }, { text: 'blå' }],
  })
  expect(requests.map(({ body }) => body)).toEqual([
    '{"at":{"$date":"1970-01-01T00:00:00.000Z"},"id":1152921504606846976}',
    '{"text":"blå"}',
  ])
  expect(requests[1]).toMatchObject({
    path: '/a?b',
    attempt: 1,
    headers: { 'content-type': 'application/json', 'x-team': 'ops' },
  })
  expect(decodeURIComponent(requests[0]!.key)).toMatch(/^通知\//)
})

test('keys are short ASCII, and differ when their ids do', () => {
  const keys = ['a/1', 'å/1', '%C3%A5/1', 'a \r\n', `${'通'.repeat(100)}/1`, `${'通'.repeat(100)}/2`].map(
    idempotencyKeyOf,
  )
  expect(keys[0]).toBe('a/1')
  expect(new Set(keys).size).toBe(keys.length)
  for (const key of keys) expect(key).toMatch(/^[!-~]{1,255}$/)
})

test('passing failures are retried under the same key', async ({ lab }) => {
  const { url, requests } = await serve(({ body, attempt }, response) => {
    const { fault } = JSON.parse(body)
    if (attempt > 1) response.end()
    else if (fault === 'reset') response.destroy()
    else if (fault !== 'silence') response.writeHead(fault).end()
  })
  const faults = [408, 429, 500, 503, 'reset', 'silence']
  await lab.run(sink(`url: '${url}', timeout: '1s', concurrency: 6`), { in: faults.map((fault) => ({ fault })) })
  expect(groupBy(requests, ({ key }) => key).map((tries) => tries.length > 1)).toEqual(faults.map(() => true))
  expect(await lab.read('hook.dead')).toEqual([])
})

test('a refused record is a dead letter at once, and can be redriven', async ({ lab, ws }) => {
  let isStrict = true
  const { url, requests } = await serve(({ body }, response) =>
    response.writeHead(isStrict && body.includes('1') ? 422 : 204).end(),
  )
  await lab.host(sink(`url: '${url}'`))
  await lab.feed('in', numbered(3))
  expect(requests).toHaveLength(3)
  expect(await lab.read('hook.dead')).toMatchObject([
    { record: { n: 1 }, error: { message: expect.stringContaining('422') } },
  ])
  isStrict = false
  await ws.redrive('hook')
  await eventually(() => expect(requests[3]).toMatchObject({ body: '{"n":1}', key: requests[1]!.key }))
})

test.for<[string, number | undefined]>([
  ['120', 120_000],
  ['Wed, 31 Jan 2024 12:00:30 GMT', 30_000],
  ['Wed Jan 31 12:00:30 2024', 30_000],
  ['Wed, 31 Jan 2024 11:00:00 GMT', undefined],
  ['99999999999', 3_600_000],
  ['soon', undefined],
])('Retry-After: %s asks the engine to wait %s ms', async ([asked, waitMs]) => {
  const headers = { 'retry-after': asked, date: 'Wed, 31 Jan 2024 12:00:00 GMT' }
  const { url } = await serve((_, response) => response.writeHead(429, headers).end())
  const error = await tryOnce(url)
  expect([error.message, error.retryAfter]).toEqual([`${url} answered 429 Too Many Requests.`, waitMs])
})

test('only a redirect that keeps the origin and the body is followed', async () => {
  const other = await serve()
  const moves: Record<string, [number, string]> = {
    '/moved': [308, '/here'],
    '/away': [307, other.url],
    '/get': [302, '/here'],
    '/loop': [307, '/loop'],
  }
  const { url, requests } = await serve(({ path }, response) => {
    const [status, location] = moves[path] ?? [200, '']
    response.writeHead(status, { location }).end()
  })
  expect(await tryOnce(`${url}/moved`)).toBeUndefined()
  for (const path of ['/away', '/get', '/loop']) expect(await tryOnce(url + path)).toBeInstanceOf(ValueError)
  expect(requests.filter(({ path }) => path === '/here')).toMatchObject([{ body: '{}', key: 'id' }])
  expect(other.requests).toEqual([])
})

test('secrets reach the server, and neither the store nor the log', async ({ lab }) => {
  const { url, requests } = await serve(({ path, headers, body }, response) => {
    if (body.includes('0')) response.destroy()
    else response.writeHead(body.includes('1') ? 401 : 500, path).end(JSON.stringify({ path, headers }))
  })
  vi.stubEnv('HOOK_URL', `${url.replace('//', '//me:hush%401@')}/hush2?token=hush3`)
  vi.stubEnv('HOOK_TOKEN', 'hush4')
  onTestFinished(() => void vi.unstubAllEnvs())
  await lab.ws.write('in', numbered(3))
  const file = lab.modules(
    sink(`url: process.env.HOOK_URL, headers: { 'x-token': process.env.HOOK_TOKEN }, retries: 1`),
  )
  const run = lab.command('run', file)
  expect(await run.ended).toBe(1)
  const basic = btoa('me:hush@1')
  expect(requests[0]).toMatchObject({
    path: '/hush2?token=hush3',
    headers: { authorization: `Basic ${basic}`, 'x-token': 'hush4' },
  })
  const dead = await lab.read('hook.dead')
  expect(dead).toHaveLength(3)
  const stored = readdirSync(lab.store, { withFileTypes: true }).filter((entry) => entry.isFile())
  const texts = [
    run.output(),
    JSON.stringify(dead),
    ...stored.map(({ name }) => readFileSync(join(lab.store, name), 'latin1')),
  ]
  expect(texts.filter((text) => text.includes('hush') || text.includes(basic))).toHaveLength(0)
})

test.for<[unknown, unknown, string]>([
  [undefined, {}, 'environment variable'],
  ['me:hush@127.0.0.1/hush', {}, 'https://'],
  ['http://127.0.0.1', { authorization: 'Bearer undefined' }, 'no value for the header'],
  ['http://127.0.0.1', { authorization: 'hush\nhush' }, 'one line'],
  ['http://127.0.0.1', { 'Token: hush': '' }, 'invalid name'],
  ['http://127.0.0.1', { 'Idempotency-Key': 'hush' }, 'sets itself'],
  ['http://127.0.0.1', 'hush', 'plain object'],
  ['http://me:hush@127.0.0.1', { authorization: 'hush' }, 'Keep one'],
])('%o with %o is refused without showing it', ([url, headers, message]) => {
  const open = () => endpointOf('Sink', url, headers)
  expect(open).toThrow(UsageError)
  expect(open).toThrow(message)
  expect(open).not.toThrow('hush')
})

test('a missing url and an unknown option are refused when the sink is added', async ({ lab, ws }) => {
  await expect(ws.add(lab.modules(sink('url: process.env.NOT_SET_ANYWHERE')))).rejects.toThrow('needs the option "url"')
  expect(() => webhookSink({ name: 'hook', input: 'in', url: '', retrys: 1 } as never)).toThrow(
    'Did you mean "retries"?',
  )
})

test('after a crash every record has arrived, and a repeat has the same key', async ({ lab }) => {
  const { url, requests } = await serve(({ body, attempt }, response) => {
    if (body === '{"n":20}' && attempt === 1) first.child.kill('SIGKILL')
    else response.end()
  })
  await lab.ws.write('in', numbered(50))
  const file = lab.modules(sink(`url: '${url}'`))
  const first = lab.command('run', file)
  expect(await first.ended).toBe(null)
  expect(await lab.command('run', file).ended).toBe(0)
  expect(requests.length).toBeGreaterThan(50)
  const bodies = groupBy(requests, ({ key }) => key).map((tries) => [...new Set(tries.map(({ body }) => body))])
  expect(bodies).toEqual(range(50).map((n) => [`{"n":${n}}`]))
})
