import { spawnSync } from 'node:child_process'
import { subscribe, unsubscribe } from 'node:diagnostics_channel'
import { Validator } from '@seriousme/openapi-schema-validator'
import type { FastifyInstance } from 'fastify'
import { expect } from 'vitest'
import { eventually, numbered, test } from '../engine/kit.js'
import { promtool } from '../servers/promtool.js'
import { serve } from './kit.js'

test('the OpenAPI description is valid, and has every route that the server has', async ({ ws }) => {
  const served: string[] = []
  const onServer = (message: unknown): void =>
    void (message as { fastify: FastifyInstance }).fastify.addHook('onRoute', ({ method, url }) => {
      if (method !== 'HEAD' && !/^\/(console\.\w+)?$/.test(url))
        served.push(`${method} ${url.replace(/:(\w+)/g, '{$1}')}`)
    })
  subscribe('fastify.initialization', onServer)
  const api = await serve(ws).finally(() => unsubscribe('fastify.initialization', onServer))
  const { json } = await api.get('/openapi.json')
  expect(await new Validator().validate(json)).toEqual({ valid: true })
  const described = Object.entries<object>(json.paths).flatMap(([path, operations]) =>
    Object.keys(operations).map((method) => `${method.toUpperCase()} ${path}`),
  )
  expect(described.sort()).toEqual(served.sort())
})

test("a module's state, logs and lineage are served, and promtool accepts the metrics", async ({
  lab,
  ws,
  stderr,
  skip,
}) => {
  await ws.add(
    lab.modules(`export const timed = defineStream({ name: 'in', time: 'stored' })
      export const count = defineModule({ name: 'zähler', input: { stream: 'in', key: 'n' }, output: 'out', state: () => ({ seen: 0 }),
        process({ n }, { state, emit, log }) {
          if (n === 2) throw new Error('no')
          if (n === 0) log.warn('first'); else console.log('plain', n)
          emit({ n, seen: ++state.seen })
        } })`),
  )
  const workflow = `import { defineWorkflow } from 'watershed-streams'
    export default defineWorkflow({ name: 'batch', activities: { copy: { input: 'rows', output: 'copies', each: (row, { emit }) => emit(row) } } })`
  const api = await serve(ws)
  await ws.write('rows', numbered(2))
  await ws.runWorkflow(lab.file('batch.ts', workflow))
  await lab.feed('in', numbered(3))
  expect((await api.get('/modules/zähler/state?key=1')).json).toEqual([{ key: 1, state: { seen: 1 } }])
  expect((await api.get('/modules/zähler/state?limit=1')).json).toHaveLength(1)
  expect((await api.get('/streams/out/trace/1')).json).toMatchObject([
    { producer: 'zähler' },
    { stream: 'in', offset: 1 },
  ])
  expect((await api.get('/streams/out/trace/9')).status).toBe(404)
  expect((await api.get('/streams/out/info')).json).toMatchObject({ records: 2, structure: { n: 'number' } })
  expect((await api.get('/workflows/batch')).json).toMatchObject({ state: 'done', plan: {} })
  const narrow = api.as((await ws.createToken({ read: ['copies'] })).token)
  for (const path of ['/status', '/metrics', '/streams', '/streams/copies?meta', '/streams/copies/trace/0'])
    expect((await narrow.get(path)).text, path).not.toMatch(/rows|batch/)
  await eventually(async () => {
    const logs: { text: string }[] = (await api.get('/modules/zähler/logs')).json
    expect(logs.map(({ text }) => text).sort()).toEqual(['plain 1', 'warning: first'])
    expect(logs[0]).toMatchObject({ at: expect.any(Date), rank: 0 })
  })
  expect(stderr()).toContain('[zähler] warning: first')

  const { text } = await api.get('/metrics')
  expect(text).toContain('watershed_stream_records_total{stream="in"} 3\n')
  expect(text).toContain('watershed_module_dead_letters_total{module="zähler"} 1\n')
  expect(text).toContain('watershed_workflow_state{workflow="batch",state="done"} 1\n')
  const program = promtool()
  if (!program && !process.env.CI) skip("promtool was not found. Put Prometheus's on the PATH.")
  const {
    status,
    stdout,
    stderr: faults,
  } = spawnSync(program ?? 'promtool', ['check', 'metrics'], { input: text, encoding: 'utf8' })
  expect([status, stdout, faults]).toEqual([0, '', ''])
})
