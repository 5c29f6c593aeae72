import { existsSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { DatabaseSync } from '@photostructure/sqlite'
import { expect } from 'vitest'
import { byKey, COPY, countedByKey, counter, keyed } from './jobs.js'
import { eventually, type Lab, ndjson, numbered, type Program, randomFrom, range, test } from './kit.js'

test('commits that fail, or whose answers are lost, are tried again and double nothing', async ({
  lab,
  ws,
  stderr,
}) => {
  const random = randomFrom(3)
  let repeats = 0
  const flaky = await lab.open((real) => ({
    async commit(steps) {
      const luck = random()
      if (luck < 0.15) throw new Error('The request was lost.')
      const outcomes = await real.commit(steps)
      if (luck < 0.5) throw new Error('The answer was lost.')
      repeats += outcomes.filter(({ kind }) => kind === 'repeated').length
      return outcomes
    },
  }))
  await ws.add(
    lab.modules(`${counter('instances: 2')}
    export const sink = fileSink({ name: 'sink', input: 'out', path: here('out.ndjson') })`),
  )
  await flaky.startHost()
  for (const round of range(10)) await lab.feed('in', keyed(100, 13, round * 100))
  const out = await lab.read('out')
  expect(byKey(out)).toEqual(countedByKey(1000, 13))
  expect(lab.text('out.ndjson')).toBe(ndjson(out))
  expect(await ws.state('count', 'k0')).toEqual({ count: 77 })
  expect(repeats).toBeGreaterThan(3)
  expect(stderr()).toContain('work goes on')
})

test('a step of staged chunks whose answers are lost is stored once', async ({ lab, stderr }) => {
  let calls = 0
  const lossy = <T>(answer: T): T => {
    if (calls++ % 2 === 0) throw new Error('The answer was lost.')
    return answer
  }
  const flaky = await lab.open((real) => ({
    commit: (steps) => real.commit(steps).then(lossy),
    stage: (...args) => real.stage(...args).then(lossy),
  }))
  await flaky.add(
    lab.modules(`export const flood = defineModule({ name: 'flood', input: 'in', output: 'out', process(_, { emit }) {
    for (let n = 0; n < 30; n++) emit({ n, bytes: new Uint8Array(1 << 20) })
  } })`),
  )
  await flaky.startHost()
  await lab.feed('in', [{}])
  expect(await lab.column('out')).toEqual(range(30))
  expect(stderr()).toContain('The answer was lost.')
})

test('a worker that dies is started again from its last commit, while other modules go on', async ({ lab, stderr }) => {
  await lab.host(`${counter('instances: 2').replace(
    '{ emit({',
    `{
      if (n === 150 && !fs.existsSync(here('died'))) { fs.writeFileSync(here('died'), ''); process.exit(1) }
      emit({`,
  )}
    ${COPY.replace("'out'", "'copies'")}`)
  await lab.feed('in', keyed(100, 7))
  await lab.feed('in', keyed(100, 7, 100))
  expect(byKey(await lab.read('out'))).toEqual(countedByKey(200, 7))
  expect(await lab.column('copies')).toEqual(range(200))
  expect(stderr()).toContain('process.exit(1)')
})

/** Not `watershed start`, whose host is a child of the process that a signal would reach. */
async function startHost(lab: Lab, name: string): Promise<Program> {
  const host = lab.program(
    `await ws.startHost({ name: process.argv[2] }); process.on('SIGTERM', () => ws.close()); console.log('is ready')`,
    name,
  )
  await eventually(() => expect(host.output()).toContain('is ready'))
  return host
}

/** A process that is frozen inside a write would hold the store's lock, and no other host could take over. */
async function freezeBetweenWrites(lab: Lab, { child }: Program): Promise<void> {
  const database = new DatabaseSync(lab.path('store/watershed.db'))
  database.exec('PRAGMA busy_timeout = 30000; BEGIN IMMEDIATE')
  child.kill('SIGSTOP')
  await sleep(100)
  database.exec('ROLLBACK')
  database.close()
}

test('a host that stalls in a call, and wakes after its work was moved, commits nothing', async ({ lab, ws }) => {
  await ws.add(
    lab.modules(`export const count = defineModule({
    name: 'count', input: 'in', output: 'out', state: () => ({ count: 0 }),
    async process({ n }, { state, emit }) {
      if (n === 1 && !fs.existsSync(here('stalled'))) {
        fs.writeFileSync(here('stalled'), '')
        await gate('wake')
        fs.writeFileSync(here('woke'), '')
      }
      emit({ n, count: ++state.count, pid: process.pid })
    },
  })`),
  )
  const first = await startHost(lab, 'first')
  await lab.feed('in', numbered(1))
  await ws.write('in', numbered(2, 1))
  await eventually(() => expect(existsSync(lab.path('stalled'))).toBe(true))
  await freezeBetweenWrites(lab, first)
  await ws.startHost({ name: 'second' })
  await lab.settle()

  lab.file('wake', '')
  first.child.kill('SIGCONT')
  await eventually(() => expect(existsSync(lab.path('woke'))).toBe(true))
  await lab.feed('in', numbered(1, 3))
  first.child.kill('SIGTERM')
  expect(await first.ended, first.output()).toBe(0)
  expect(await lab.read('out')).toEqual(
    range(4).map((n) => ({ n, count: n + 1, pid: n === 0 ? first.child.pid : process.pid })),
  )
  expect(await ws.state('count', null)).toEqual({ count: 4 })
})

test('two hosts on one store never both run an instance, and one takes over when the other dies', async ({
  lab,
  ws,
}) => {
  const hosts = await Promise.all(['a', 'b'].map((name) => startHost(lab, name)))
  await ws.add(
    lab.modules(`export const all = ['x', 'y', 'z'].map((name) => defineModule({
    name, input: 'in', process({ n }) { fs.appendFileSync(here(name), JSON.stringify({ n, pid: process.pid }) + '\\n') },
  }))`),
  )
  const calls = (name: string) =>
    lab
      .text(name)
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
  for (const round of range(3)) {
    await lab.feed('in', numbered(10, round * 10))
    // Both hosts race to claim it again.
    await ws.pause('x')
    await ws.resume('x')
  }
  await lab.settle()
  const owner = hosts.find(({ child }) => child.pid === calls('y')[0].pid)!
  owner.child.kill('SIGKILL')
  await owner.ended
  await lab.feed('in', numbered(10, 30))
  for (const name of ['x', 'y', 'z'])
    expect(
      calls(name).map(({ n }) => n),
      name,
    ).toEqual(range(40))
  expect(calls('y').at(-1).pid).not.toBe(owner.child.pid)
})
