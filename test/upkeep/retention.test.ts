import { rmSync } from 'node:fs'
import { setTimeout as delay } from 'node:timers/promises'
import { describe, expect } from 'vitest'
import { UsageError } from '../../dist/index.js'
import { collect, eventually, type Lab, numbered, range, test } from '../engine/kit.js'
import { bulky, diskBytesOf, MIB, streamIn } from './disk.js'

const retained = (retain: string, name = 'in'): string =>
  `export const ${name}Stream = defineStream({ name: '${name}', retain: ${retain} });`

const copier = (name: string, input = "'in'", body = ''): string =>
  `export const ${name} = defineModule({ name: '${name}', input: ${input}, output: '${name}-out',
    process({ n }, { emit }) { emit({ n }) }, ${body} });`

const trimmedTo = (lab: Lab, stream: string, firstOffset: number): Promise<void> =>
  eventually(async () => expect((await streamIn(lab, stream)).firstOffset).toBe(firstOffset))

test('old records go by age, and the disk gets their space back', async ({ lab, ws }) => {
  await ws.write('in', bulky(640))
  expect(diskBytesOf(lab.store)).toBeGreaterThan(40 * MIB)
  await ws.write('young', numbered(3))
  await lab.host(retained("'1s'") + retained("'1h'", 'young') + copier('a'))
  await eventually(() => expect(diskBytesOf(lab.store)).toBeLessThan(4 * MIB))
  expect(await streamIn(lab, 'in')).toMatchObject({ records: 0, bytes: 0, firstOffset: 640, retain: { ageMs: 1000 } })
  expect([await lab.column('a-out'), await lab.column('young')]).toEqual([range(640), range(3)])
  expect((await ws.write('in', numbered(1))).offset).toBe(640)
})

test('a size keeps the newest so many bytes, and a run leaves its store trimmed', async ({ lab, ws }) => {
  for (const part of range(20)) await ws.write('in', bulky(16, 16 * part))
  await lab.run(retained(`{ bytes: ${2 * MIB} }`) + copier('a'))
  expect(await lab.column('in')).toEqual(range(32, 288))
  expect(await streamIn(lab, 'in')).toMatchObject({
    records: 32,
    firstOffset: 288,
    firstStoredAt: expect.any(Date),
    structure: { n: 'number' },
  })
  expect(diskBytesOf(lab.store)).toBeLessThan(4 * MIB)
})

test('nothing goes that a paused, halted or failed module has not read, nor before there is a consumer', async ({
  lab,
  ws,
  stderr,
}) => {
  const streams = ['paused', 'halted', 'failed', 'unread', 'witness']
  lab.file('may-open', '')
  await ws.add(
    lab.modules(`${streams.map((name) => retained(name === 'unread' ? "'until-read'" : '0', name)).join('')}
    ${copier('a', "'paused'")}
    ${copier('b', "'failed'", "open() { fs.statSync(here('may-open')) }")}
    export const c = defineModule({ name: 'c', input: 'halted', onError: 'halt', process() { throw new Error('no') } })`),
  )
  await ws.pause('a')
  rmSync(lab.path('may-open'))
  for (const stream of streams) await ws.write(stream, numbered(5))
  await ws.startHost()
  await trimmedTo(lab, 'witness', 5)
  for (const stream of streams.slice(0, -1)) expect(await lab.column(stream), stream).toEqual(range(5))
  await eventually(() => expect(stderr()).toContain('Module "b" failed'))
  await ws.resume('a')
  await trimmedTo(lab, 'paused', 5)
  expect(await lab.column('a-out')).toEqual(range(5))
})

test('a run prints all of a stream that is not kept, however slowly it is taken', async ({ lab, ws }) => {
  const file = lab.modules(`${retained("'until-read'")}${copier('a')}
    export const source = defineSource({ name: 'source', output: 'in', async *read() {
      for (let n = 0; n < 20; n++) { yield { records: [{ n }], position: n }; await sleep(20) }
    } })`)
  const printed: number[] = []
  const onRecords = async (records: { n?: number }[]): Promise<void> => {
    // Longer than retention spares new records.
    if (printed.length === 0) await delay(4500)
    printed.push(...records.map(({ n }) => n!))
  }
  await ws.run(file, { print: { streams: ['in'], onRecords } })
  expect([printed, await lab.column('in')]).toEqual([range(20), []])
})

test('ends and windows are right across runs that each delete all they read', async ({ lab, ws }) => {
  const file = lab.modules(`import { defineWindow } from 'watershed-streams'
    export const stream = defineStream({ name: 'in', retain: 'until-read', time: 'at', lateness: 0 })
    export const count = defineWindow({ name: 'count', input: 'in', output: 'out', window: { size: '1s' },
      initial: () => 0, add: (total) => total + 1, result: (total, { start, emit }) => emit({ start, total }) })`)
  await ws.add(file)
  for (const times of [[0, 10, 1000], [], [5000, 5001]]) {
    await ws.write(
      'in',
      times.map((at) => ({ at })),
    )
    expect(await ws.run(file)).toMatchObject({ finished: true, late: [] })
    expect(await lab.read('in')).toEqual([])
  }
  expect(await lab.read('out')).toEqual([
    { start: 0, total: 2 },
    { start: 1000, total: 1 },
    { start: 5000, total: 2 },
  ])
})

test('a follower that keeps up, and a module added meanwhile, miss nothing while a stream is trimmed', async ({
  lab,
  ws,
}) => {
  await lab.host(retained("'until-read'") + copier('a'))
  const followed: number[] = []
  const following = (async () => {
    for await (const { n } of ws.read('in', { follow: true })) if (followed.push(n) && n < 0) return
  })()
  let written = 0
  let busy = true
  const writing = (async () => {
    for (; busy; written += 10) await ws.write('in', numbered(10, written))
    await ws.write('in', [{ n: -1 }])
  })()
  await eventually(async () => expect((await streamIn(lab, 'in')).firstOffset).toBeGreaterThan(0))
  // Its trial outlasts a round of retention, so the oldest record moves under it.
  const { warnings } = await ws.add(lab.modules(copier('b', "'in'", 'open: () => sleep(1500)'), 'late.ts'))
  busy = false
  await Promise.all([writing, following])
  await lab.settle()
  const first = Number(/before offset (\d+)/.exec(warnings[0]!)![1])
  expect(followed).toEqual([...range(written), -1])
  expect(await lab.column('b-out')).toEqual([...range(written - first, first), -1])
})

describe('deleted history', () => {
  const code = retained('{ bytes: 1 }') + copier('a')

  /** Leaves the records 5 to 9. */
  async function trimmed(lab: Lab): Promise<void> {
    await lab.ws.write('in', numbered(5))
    await delay(5)
    await lab.run(code, { in: numbered(5, 5) })
  }

  test('a read is told if it asks for it, and otherwise starts at the oldest record', async ({ lab }) => {
    await trimmed(lab)
    for (const options of [{ from: 'beginning' }, { from: '1h' }, { from: '1h', last: 6 }] as const) {
      await expect(lab.read('in', options)).rejects.toThrow(
        /Retention has deleted .*"in" before offset 5, which was stored at/,
      )
    }
    const { firstStoredAt } = await streamIn(lab, 'in')
    const kept = [
      {},
      { from: firstStoredAt! },
      { last: 9 },
      { from: '1h', last: 5 },
      { last: 9, filter: { n: { $gte: 0 } } },
    ]
    for (const options of kept) expect(await lab.read('in', options as never)).toEqual(numbered(5, 5))
    const command = lab.command('read', 'in', '--from', 'beginning')
    expect([await command.ended, command.output()]).toEqual([1, expect.stringContaining('before offset 5')])
  })

  test('a follower that fell behind is told, and one that missed only an end goes on', async ({ lab, ws }) => {
    await ws.write('in', numbered(5))
    const follow = () => ws.read('in', { follow: true })[Symbol.asyncIterator]()
    const [slow, quick] = [follow(), follow()]
    for (const _ of range(5)) await Promise.all([slow.next(), quick.next()])
    await lab.run(code)
    await lab.run(code, { in: numbered(1, 5) })
    expect((await quick.next()).value).toEqual({ n: 5 })
    await lab.run(code, { in: numbered(1, 6) })
    await expect(slow.next()).rejects.toThrow('Retention deleted offsets 5 to 5 of the stream "in"')
    await quick.return?.()
  })

  test('a new module starts at the oldest record with a warning, and is refused an earlier time', async ({
    lab,
    ws,
  }) => {
    await trimmed(lab)
    const early = ws.add(lab.modules(copier('b', "{ stream: 'in', from: '1h' }"), 'early.ts'))
    await expect(early).rejects.toThrow(UsageError)
    await expect(early).rejects.toThrow('before offset 5')
    const file = lab.modules(copier('b'), 'late.ts')
    expect((await ws.add(file)).warnings).toEqual([expect.stringContaining('before offset 5')])
    expect(await ws.add(file)).toEqual({ modules: [{ name: 'b', change: 'unchanged' }], warnings: [] })
    await ws.run(file)
    expect(await lab.column('b-out')).toEqual(range(5, 5))
  })

  test('a reset that would need it is refused, and changes nothing', async ({ lab, ws }) => {
    await trimmed(lab)
    for (const from of [undefined, 'beginning', '1h'] as const) {
      await expect(ws.reset('a', { from, outputs: 'reset' })).rejects.toThrow('before offset 5')
    }
    expect(await lab.column('a-out')).toEqual(range(10))
    await ws.reset('a', { from: (await streamIn(lab, 'in')).firstStoredAt!, outputs: 'reset' })
    await lab.run(code)
    expect((await collect(ws.read('a-out'))).map(({ n }) => n)).toEqual(range(5, 5))
  })
})
