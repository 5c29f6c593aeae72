import { expect, onTestFinished, test, vi } from 'vitest'
import { startMongo } from '../servers/mongodb.js'
import { startPostgres } from '../servers/postgres.js'
import { describeWith } from '../servers/programs.js'
import { Cluster, eventually, HOUR_MS, TEST_MS } from './cluster.js'

vi.setConfig({ testTimeout: TEST_MS })

/** Far more than a host's error in reading the store's clock on a loaded machine, and far less than an hour. */
const SLACK_MS = 60_000

const JOB = `import { defineModule, defineSource, defineStream, defineWindow } from 'watershed-streams'

export const remind = defineModule({
  name: 'remind', input: { stream: 'wishes', key: 'id' }, output: 'reminders',
  process: ({ inMs }, { setTimer }) => setTimer(Date.now() + inMs, { clock: 'wall' }),
  onTimer: (due, { key, emit }) => emit({ id: key, due, at: new Date().getTime(), shift: shiftedNow() - Date.now() }),
})

// One record at each start, and then silence.
export const greet = defineSource({
  name: 'greet', output: 'greetings', time: 'stored', lateness: 0, idle: '200ms',
  async *read({ signal }) {
    yield { records: [{}] }
    if (!signal.aborted) await new Promise((resolve) => signal.addEventListener('abort', resolve))
  },
})

const knocks = defineStream({ name: 'knocks', time: 'stored', lateness: 0, idle: '200ms' })

export const windows = [[knocks, 'knocked'], ['greetings', 'greeted']].map(([input, output]) => defineWindow({
  name: 'count-' + output, input, output, window: { size: '500ms' },
  initial: () => 0, add: (count) => count + 1, result: (count, { start, emit }) => emit({ start, count }),
}))`

function expectTrueTime(time: number | Date | null, since: number): void {
  expect(Number(time)).toBeGreaterThan(since - SLACK_MS)
  expect(Number(time)).toBeLessThan(Date.now() + SLACK_MS)
}

/** The only host is the manager and runs everything, so each time below is of its making. */
async function expectTrueTimes(cluster: Cluster, name: string, shiftMs: number, since: number): Promise<void> {
  await cluster.listed([name])
  await cluster.placed('greet', [name])
  const knocked = (await cluster.read('knocked')).length
  await cluster.client.write('knocks', [{}])
  await cluster.client.write('wishes', [
    { id: `${name} later`, inMs: HOUR_MS / 2 },
    { id: name, inMs: 300 },
  ])

  const reminder = await eventually(async () => {
    const last = (await cluster.read('reminders')).at(-1)
    expect(last?.id).toBe(name)
    return last
  })
  expect(Math.abs(reminder.shift - shiftMs)).toBeLessThan(SLACK_MS)
  for (const time of [reminder.due, reminder.at]) expectTrueTime(time, since)

  // Only idleness can close these windows.
  await eventually(async () => {
    const total = (records: { count: number }[]) => records.reduce((sum, { count }) => sum + count, 0)
    expect(await cluster.read('knocked')).toHaveLength(knocked + 1)
    expect(total(await cluster.read('greeted'))).toBe((await cluster.read('greetings')).length)
    expect(
      (await cluster.client.streams({ byHost: true })).find(({ name }) => name === 'greetings')!.byHost,
    ).toContainEqual(expect.objectContaining({ host: name }))
  })
  for (const stream of ['knocked', 'greeted']) {
    for await (const { record, storedAt } of cluster.client.read(stream, { meta: true })) {
      for (const time of [record.start, storedAt]) expectTrueTime(time, since)
    }
    const module = await cluster.module(`count-${stream}`)
    expect(module.late).toBe(0)
    expectTrueTime(module.watermark, since)
  }
  expectTrueTime((await cluster.client.status()).hosts[0]!.startedAt, since)
}

for (const kind of ['postgresql', 'mongodb'] as const) {
  describeWith(kind, `on ${kind}`, () => {
    test('a clock that is an hour off changes no timer, window, stamp or lease', async () => {
      const server = await (kind === 'postgresql' ? startPostgres() : startMongo({ shape: 'replica-set' }))
      onTestFinished(() => server.stop())
      const since = Date.now()
      const cluster = await Cluster.open({ 'job.ts': JOB }, server.freshUrl())
      const [behind] = await Promise.all([cluster.start('behind', { clockShiftMs: -HOUR_MS }), cluster.add('job.ts')])
      expect(behind.outcome.stderr).toMatch(/clock is 3\d\d\d s behind the store's/)
      await expectTrueTimes(cluster, 'behind', -HOUR_MS, since)

      // By its own clock, the first one's lease is long over, and so is the wait of its later timer.
      const ahead = await cluster.start('ahead', { clockShiftMs: HOUR_MS })
      await cluster.listed(['behind', 'ahead'])
      await cluster.client.stop({ name: 'behind' })
      await expectTrueTimes(cluster, 'ahead', HOUR_MS, since)

      // By its own clock, this one is the oldest host, and the dead one's lease has two hours to run.
      await cluster.start('slow', { clockShiftMs: -HOUR_MS })
      await eventually(async () => expect(await cluster.manager()).toBe('ahead'))
      process.kill(ahead.pid, 'SIGKILL')
      await expectTrueTimes(cluster, 'slow', -HOUR_MS, since)
      expect((await cluster.read('reminders')).map(({ id }) => id)).toEqual(['behind', 'ahead', 'slow'])
    })
  })
}
