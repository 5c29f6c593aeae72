import { setTimeout as sleep } from 'node:timers/promises'
import { expect } from 'vitest'
import { eventually, ndjson, randomFrom, range, test } from './kit.js'
import { disordered, listing, ordered, sessions, splitLate, timeWindows } from './time-jobs.js'

test('windows and late records equal a plain loop though their host is killed again and again', async ({ lab, ws }) => {
  const random = randomFrom(5)
  const readings = disordered(5, 3000)
  const { onTime, late } = splitLate(readings, 120)
  lab.file('in.ndjson', ndjson(readings))
  await ws.add(
    lab.modules(`export const source = defineSource({
      name: 'source', output: 'raw', time: 'at', lateness: 120, idle: '1h', finite: true,
      async *read({ position = 0 }) {
        const all = fs.readFileSync(here('in.ndjson'), 'utf8').trim().split('\\n').map((line) => JSON.parse(line))
        for (; position < all.length; await sleep(20)) yield { records: all.slice(position, (position += 25)), position }
      },
    })
    export const relay = defineModule({ name: 'relay', input: 'raw', output: 'in', instances: 2, process: (record, { emit }) => emit(record) })
    ${listing('sliding', { size: 250, every: 100 }, 'instances: 2')}${listing('session', { gap: 70 })}`),
  )
  for (const _ of range(3)) {
    const before = await lab.count('in')
    const host = lab.program('await ws.startHost()')
    await eventually(async () =>
      expect(await lab.count('in')).toBeGreaterThanOrEqual(Math.min(before + 1, readings.length)),
    )
    await sleep(random() * 400)
    host.child.kill('SIGKILL')
    await host.ended
    await ws.scale('sliding', 1 + Math.floor(random() * 3))
  }
  await ws.startHost()
  await lab.settle()
  expect(ordered(await lab.read('sliding-out'))).toEqual(timeWindows(onTime, 250, 100))
  expect(ordered(await lab.read('session-out'))).toEqual(sessions(onTime, 70))
  for (const name of ['sliding', 'session'])
    expect((await lab.read(`${name}.late`)).sort((a, b) => a.n - b.n)).toEqual(late)
})
