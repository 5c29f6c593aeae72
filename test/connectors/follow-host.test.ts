import { appendFileSync, copyFileSync, renameSync, truncateSync } from 'node:fs'
import { expect } from 'vitest'
import { eventually, ndjson, numbered, range, test } from '../engine/kit.js'

test.for(['app.ndjson', 'app.ndjson*'])(
  '%s is read once over rotations, while its host is killed',
  async (path, { lab }) => {
    const file = lab.modules(
      `export const read = fileSource({ name: 'read', path: here('${path}'), follow: true, output: 'out' })`,
    )
    const live = lab.path('app.ndjson')
    let written = 0
    const write = (): void => {
      appendFileSync(live, ndjson(numbered(500, written)))
      written += 500
    }
    const rotate = (): void => {
      write()
      if (written % 1500 === 0) renameSync(live, `${live}.${written}`)
      else {
        copyFileSync(live, `${live}.${written}`)
        truncateSync(live)
      }
      write()
    }
    const caughtUp = () => eventually(async () => expect(await lab.count('out')).toBeGreaterThanOrEqual(written))

    await lab.ws.add(file)
    write()
    for (let round = 0; round < 3; round++) {
      const host = lab.command('start')
      await caughtUp()
      rotate()
      await caughtUp()
      rotate()
      host.child.kill('SIGKILL')
      await host.ended
      rotate()
    }
    await lab.ws.startHost()
    await caughtUp()
    await lab.settle()
    expect((await lab.column('out')).sort((a, b) => a - b)).toEqual(range(written))
  },
)

test('a time in a zone is read from a followed table, and an invalid one is a dead letter', async ({ lab }) => {
  lab.file('a.csv', 'at,n\n31.01.2024 13:00,1\nnever,2\n')
  await lab.host(`export const read = fileSource({ name: 'read', path: here('a.csv'), follow: true, output: 'out',
    time: { field: 'at', format: '%d.%m.%Y %H:%M', zone: 'Europe/Oslo' } })`)
  await eventually(async () => expect(await lab.read('read.dead')).toMatchObject([{ line: 3 }]))
  expect(await lab.read('out', { meta: true })).toMatchObject([{ time: new Date(Date.UTC(2024, 0, 31, 12)) }])
})
