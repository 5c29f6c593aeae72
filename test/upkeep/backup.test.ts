import { existsSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs'
import { expect, onTestFinished } from 'vitest'
import { restoreWatershed } from '../../dist/client/open.js'
import { openWatershed, UsageError, type Watershed } from '../../dist/index.js'
import { collect, eventually, type Lab, numbered, range, test } from '../engine/kit.js'
import { damage } from './damage.js'
import { bulky } from './disk.js'

const TOTAL = `export const total = defineModule({ name: 'total', input: 'in', output: 'out', state: () => ({ seen: 0, mark: 'a state' }),
  process({ n }, { state, emit }) { emit({ n, seen: state.seen++ }) } })`

async function opened(store: string): Promise<Watershed> {
  const ws = await openWatershed({ store, create: false })
  onTestFinished(() => ws.close())
  return ws
}

async function backedUp(lab: Lab): Promise<string> {
  await lab.run(TOTAL, { in: [{ n: 0, text: 'a record' }] })
  return (await lab.ws.backup(lab.path('copy.db'))).file
}

test('a backup of a busy store is of one moment, and its restored copy goes on beside the first', async ({
  lab,
  ws,
}) => {
  await ws.write('ballast', bulky(400))
  await lab.host(TOTAL)
  let written = 0
  let busy = true
  const writing = (async () => {
    for (; busy; written += 10) await ws.write('in', numbered(10, written))
  })()
  await eventually(async () => expect(await lab.count('out')).toBeGreaterThan(0))
  const before = written
  const { file, bytes } = await ws.backup(lab.path('backups/copy.db'))
  expect(written).toBeGreaterThan(before)
  busy = false
  await writing
  expect(statSync(file)).toMatchObject({ size: bytes, mode: 0o100600 })
  expect(readdirSync(lab.path('backups'))).toEqual(['copy.db'])

  await restoreWatershed(file, { store: lab.path('second') })
  expect(readdirSync(lab.path('second')).sort()).toEqual(['.gitignore', 'watershed.db'])
  expect(statSync(lab.path('second/watershed.db')).mode).toBe(0o100600)
  const second = await opened(lab.path('second'))
  expect(await second.status()).toMatchObject({ hosts: [], modules: [{ hosts: [] }] })
  const { length } = await collect(second.read('in'))
  expect(length).toBeGreaterThanOrEqual(before)
  await second.write('in', numbered(5, length))
  await second.run(lab.path('modules.ts'))
  expect(await collect(second.read('out'))).toEqual(range(length + 5).map((n) => ({ n, seen: n })))
  await second.close()
})

test('a backup replaces a file only when told to, and never one of the store', async ({ lab, ws }) => {
  const file = lab.file('copy.db', 'precious')
  await expect(ws.backup(file)).rejects.toThrow(/exists.*--overwrite/)
  expect(lab.text('copy.db')).toBe('precious')
  for (const target of ['store/watershed.db', 'store/watershed.db-wal', 'store']) {
    await expect(ws.backup(lab.path(target), { overwrite: true })).rejects.toThrow(UsageError)
  }
  await expect(ws.backup(lab.path('copy.db/inner'))).rejects.toThrow('could not be written')
  await ws.backup(file, { overwrite: true })
  expect(await restoreWatershed(file, { store: lab.path('second') })).toEqual({ modules: 0, records: 0, damage: [] })
})

test('a restore replaces a store only when told to, and never one that is in use', async ({ lab, ws }) => {
  const file = await backedUp(lab)
  const restore = (overwrite?: boolean) => restoreWatershed(file, { store: lab.store, overwrite })
  await expect(restore()).rejects.toThrow(/already.*--overwrite/)
  await expect(restore(true)).rejects.toThrow('is in use')
  await ws.write('later', numbered(1))
  await ws.close()
  const follower = lab.command('read', 'later', '--follow')
  await eventually(() => expect(follower.output()).toContain('"n"'))
  await expect(restore(true)).rejects.toThrow('is in use')
  follower.child.kill('SIGKILL')
  await follower.ended
  await restore(true)
  expect((await (await lab.open()).streams()).map(({ name }) => name)).toEqual(['in', 'out'])
})

test('a store that is damaged beyond opening can be replaced', async ({ lab, ws }) => {
  const file = await backedUp(lab)
  await ws.close()
  writeFileSync(lab.path('store/watershed.db'), 'x'.repeat(100_000))
  await restoreWatershed(file, { store: lab.store, overwrite: true })
  expect(await collect((await lab.open()).read('out'))).toEqual([{ n: 0, seen: 0 }])
})

test.for<[string, (file: string) => void, RegExp]>([
  ['has a damaged batch', (file) => damage(file, 'a record'), /offset 0 of the stream "in" is damaged/],
  ['has a damaged state', (file) => damage(file, 'a state'), /state of the module "total" is damaged/],
  ['is cut short', (file) => truncateSync(file, statSync(file).size / 2), /copy.db" is damaged/],
  ['is empty', (file) => truncateSync(file), /not a backup/],
  ['is something else', (file) => writeFileSync(file, 'text'.repeat(999)), /copy.db" is not a Watershed store/],
])('a backup that %s is refused, and nothing is changed', async ([, harm, message], { lab, ws }) => {
  const file = await backedUp(lab)
  await ws.close()
  harm(file)
  const before = readFileSync(lab.path('store/watershed.db'))
  for (const store of [lab.store, lab.path('second')]) {
    await expect(restoreWatershed(file, { store, overwrite: true })).rejects.toThrow(message)
  }
  expect(readFileSync(lab.path('store/watershed.db')).equals(before)).toBe(true)
  expect(readdirSync(lab.store).sort()).toEqual(['.gitignore', 'watershed.db'])
  expect(existsSync(lab.path('second'))).toBe(false)
})

test('the commands back up and restore, and accept damage only when told to', async ({ lab, ws }) => {
  const call = async (...args: string[]): Promise<[number | null, string]> => {
    const command = lab.command(...args)
    return [await command.ended, command.output()]
  }
  await ws.write('in', [{ text: 'a record' }])
  await ws.close()
  expect(await call('backup', 'copy.db')).toEqual([0, expect.stringContaining('Wrote a backup')])
  expect(await call('backup', 'copy.db')).toEqual([2, expect.stringContaining('--overwrite')])
  expect(await call('restore', 'copy.db', '--overwrite')).toEqual([0, expect.stringContaining('1 record')])
  damage(lab.path('copy.db'), 'a record')
  expect(await call('restore', 'copy.db', '--overwrite')).toEqual([1, expect.stringContaining('--accept-damage')])
  expect(await call('restore', 'copy.db', '--overwrite', '--accept-damage')).toEqual([
    0,
    expect.stringMatching(/warning: .*offset 0 of the stream "in"/),
  ])
})
