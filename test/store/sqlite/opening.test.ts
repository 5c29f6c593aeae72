import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { UsageError } from '../../../dist/model/errors.js'
import { openStore } from '../../../dist/store/open.js'
import { write } from '../contract/actions.js'
import { newFolder, open, openDatabase } from './scratch.js'

async function refusalOf(opening: Promise<unknown>): Promise<Error> {
  const error = await opening.catch((thrown) => thrown)
  expect(error).toBeInstanceOf(UsageError)
  return error as Error
}

test('a new folder is private and ignored by git', async () => {
  const folder = join(newFolder(), 'nested')
  await write(await open(folder), 'out', ['x'])
  const modeOf = (name: string) => statSync(join(folder, name)).mode & 0o777
  expect(modeOf('.')).toBe(0o700)
  expect(readdirSync(folder).map((name) => [name, modeOf(name)])).toEqual(
    ['.gitignore', 'watershed.db', 'watershed.db-shm', 'watershed.db-wal'].map((name) => [name, 0o600]),
  )
  expect(readFileSync(join(folder, '.gitignore'), 'utf8')).toBe('*\n')
})

test('a folder that exists gets the database and nothing else', async () => {
  const folder = newFolder()
  mkdirSync(folder)
  await (await open(folder)).close()
  expect(readdirSync(folder)).toEqual(['watershed.db'])
})

test('a new database has a write-ahead log and can give space back', async () => {
  const folder = newFolder()
  await open(folder)
  const settings = openDatabase(folder).prepare(
    'SELECT * FROM pragma_journal_mode, pragma_auto_vacuum, pragma_page_size',
  )
  expect({ ...settings.get() }).toEqual({ journal_mode: 'wal', auto_vacuum: 2, page_size: 32768 })
})

test('without create, a missing store is refused and one that exists is opened', async () => {
  const folder = newFolder()
  expect((await refusalOf(openStore(folder, { create: false }))).message).toContain(`no store in "${folder}"`)
  expect(existsSync(folder)).toBe(false)
  await open(folder)
  await expect((await openStore(folder, { create: false })).close()).resolves.toBeUndefined()
})

test.each(['mysql', 'jdbc:postgresql', ' HTTPS'])('a %s URL is refused without being shown', async (scheme) => {
  const { message, stack } = await refusalOf(openStore(`${scheme}://user:secret@db.invalid/name`))
  expect(message).toContain('URL')
  expect(stack).not.toMatch(/secret|db\.invalid/)
})

test('an empty location is refused', async () => {
  expect((await refusalOf(openStore(''))).message).toContain('must be a folder')
})

test('a path that is a file, or lies under one, is refused', async () => {
  const file = newFolder()
  writeFileSync(file, 'text')
  expect((await refusalOf(openStore(file))).message).toContain('is a file')
  expect((await refusalOf(openStore(join(file, 'store')))).message).toContain(file)
})

test.each([
  ['text', (folder: string) => writeFileSync(join(folder, 'watershed.db'), 'not a database\n'.repeat(100))],
  ["another program's database", (folder: string) => openDatabase(folder).exec('CREATE TABLE theirs (a)')],
])('a file that holds %s is refused and left as it was', async (_, make) => {
  const folder = newFolder()
  mkdirSync(folder)
  make(folder)
  const before = readFileSync(join(folder, 'watershed.db'))
  expect((await refusalOf(openStore(folder))).message).toContain('not a Watershed store')
  expect(readFileSync(join(folder, 'watershed.db'))).toEqual(before)
})

test('a newer store is refused, also by those who have it open', async () => {
  const folder = newFolder()
  const store = await open(folder)
  openDatabase(folder).exec('PRAGMA user_version = 999')
  expect((await refusalOf(openStore(folder))).message).toMatch(/format 999.*Upgrade/)
  expect((await refusalOf(write(store, 'out', ['x']))).message).toMatch(/format 999.*Upgrade/)
})

test('a closed or refused store leaves no handle, listener or open file', async () => {
  const folder = newFolder()
  const held = () => ({
    ports: process.getActiveResourcesInfo().filter((kind) => kind === 'MessagePort').length,
    listeners: process.listenerCount('exit'),
    files: readdirSync('/dev/fd').length,
  })
  await (await open(folder)).close()
  const before = held()

  const stores = await Promise.all([open(folder), open(folder)])
  for (const store of stores) store.watch(() => {})
  await Promise.all(stores.map((store) => store.close()))
  writeFileSync(join(folder, 'watershed.db'), 'not a database\n'.repeat(100))
  await refusalOf(openStore(folder))
  await expect.poll(held).toEqual(before)
})
