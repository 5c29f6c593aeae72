import { expect } from 'vitest'
import { eventually, test } from './kit.js'
import { at, disordered, splitLate, T0, timed } from './time-jobs.js'

const alarm = (process: string, options = ''): string => `export const alarm = defineModule({
  name: 'alarm', input: { stream: 'in', key: 'key' }, output: 'out', state: () => ({ count: 0 }),
  process(record, { state, meta, setTimer, clearTimer, clearState }) { state.count++; ${process} },
  onTimer(time, { key, clock, ended, state, emit }) { emit({ key, n: time - ${T0}, clock, ended, count: state.count }) },
  ${options}
})`
const SILENCE = alarm('setTimer(meta.time + 100)')

test('an event timer is replaced by the next, fires when the watermark reaches it, and gives its time', async ({
  lab,
}) => {
  await lab.host(timed() + SILENCE)
  await lab.feed('in', [...at(0, 50), { key: 'b', at: T0 + 149 }])
  expect(await lab.read('out')).toEqual([])
  await lab.feed('in', [{ key: 'b', at: T0 + 150 }])
  expect(await lab.read('out', { meta: true })).toMatchObject([
    { time: new Date(T0 + 150), record: { key: 'a', n: 150, clock: 'event', ended: false, count: 2 } },
  ])
})

test('timers fire alike with 1 and 3 instances, live and replayed', async ({ lab, ws }) => {
  const named = (name: string, instances: number): string =>
    alarm('setTimer(meta.time + 100)', `instances: ${instances}`)
      .replaceAll('alarm', name)
      .replace("'out'", `'${name}-out'`)
  await lab.host(timed() + named('live', 1))
  const { onTime } = splitLate(disordered(4, 900), 0)
  for (let first = 0; first < onTime.length; first += 10) await lab.feed('in', onTime.slice(first, first + 10))
  await ws.add(lab.modules(named('replay', 3), 'replay.ts'))
  await lab.settle()
  const fired = async (name: string) => (await lab.read(`${name}-out`)).map((each) => JSON.stringify(each)).sort()
  expect((await fired('live')).length).toBeGreaterThan(10)
  expect(await fired('replay')).toEqual(await fired('live'))
})

test('timers on both clocks survive a stop and a rescale, and each fires once', async ({ lab, ws }) => {
  const host = await lab.host(
    timed() +
      alarm("if (record.n === 0) { setTimer(meta.time + 100); setTimer(Date.now() + 1500, { clock: 'wall' }) }"),
  )
  await lab.feed('in', at(0))
  await host.stop()
  await ws.scale('alarm', 3)
  const second = await ws.startHost()
  await eventually(async () => expect(await lab.column('out', 'clock')).toEqual(['wall']))
  await lab.feed('in', at(100))
  await second.stop()
  await ws.startHost()
  await lab.feed('in', at(200))
  expect(await lab.read('out')).toMatchObject([
    { clock: 'wall', ended: false },
    { clock: 'event', ended: false },
  ])
})

test('a wall timer needs no event time, and may set the next', async ({ lab }) => {
  await lab.host(`export const ticks = defineModule({
    name: 'ticks', input: 'in', output: 'out', state: () => ({ n: 0 }),
    process: (_, { setTimer }) => setTimer(new Date(), { clock: 'wall' }),
    onTimer(time, { state, emit, setTimer }) {
      emit({ n: ++state.n, early: Date.now() < time })
      if (state.n < 3) setTimer(time + 30, { clock: 'wall' })
    },
  })`)
  await lab.feed('in', [{}])
  await eventually(async () => expect(await lab.read('out')).toEqual([1, 2, 3].map((n) => ({ n, early: false }))))
})

test('an end fires the timers that are left, before onEnd', async ({ lab }) => {
  await lab.run(
    timed() +
      alarm(
        `setTimer(meta.time + 100); setTimer(Date.now() + 3_600_000, { clock: 'wall' })
      if (record.key === 'none') clearTimer()
      if (record.key === 'event') clearTimer({ clock: 'wall' })
      if (record.key === 'both') clearState()`,
        "onEnd({ key, emit }) { if (key === 'event') emit({ key, clock: 'end', ended: true }) }",
      ),
    { in: ['none', 'event', 'both'].map((key, n) => ({ key, at: T0 + n })) },
  )
  const lines = (await lab.read('out')).map(({ key, clock, ended }) => `${key} ${clock} ${ended}`)
  expect(lines).toEqual(['event event true', 'both event true', 'both wall true', 'event end true'])
})

test('a call that throws leaves the timer as it was', async ({ lab }) => {
  await lab.run(timed() + alarm("setTimer(meta.time + 100); if (record.n === 50) throw new Error('no')"), {
    in: at(0, 50),
  })
  expect(await lab.read('out')).toMatchObject([{ n: 100, count: 1 }])
})

test('a timer that throws is one dead letter, and the others fire', async ({ lab }) => {
  await lab.host(timed() + SILENCE.replace('{ emit({', "{ if (key === 'a') throw new Error('no'); emit({"))
  await lab.feed('in', [...at(0), { key: 'b', at: T0 + 1 }])
  await lab.feed('in', [{ key: 'c', at: T0 + 500 }])
  expect(await lab.column('out', 'key')).toEqual(['b'])
  expect(await lab.read('alarm.dead')).toMatchObject([{ hook: 'onTimer', key: 'a' }])
})
