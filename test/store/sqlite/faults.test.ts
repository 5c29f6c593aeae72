import { readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { WatershedError } from '../../../dist/model/errors.js'
import { explain } from '../../../dist/store/sqlite/failures.js'
import { openSqliteStore } from '../../../dist/store/sqlite/sqlite-store.js'
import { contentsOf, write } from '../contract/actions.js'
import { newFolder, open, openDatabase, run } from './scratch.js'

test('a write that the disk refuses says so, and the store goes on', async () => {
  const folder = newFolder()
  const program = run('oversize', [folder], 8192)
  expect(await program.nextLine()).toBe('stored')
  expect(await program.nextLine()).toMatch(/^WatershedError: The store ".*" .*its disk/)
  expect([await program.nextLine(), await program.ended]).toEqual(['stored', 0])
  expect(await contentsOf(await open(folder))).toEqual(['before', 'after'])
})

test('a full disk is named, with the way out', () => {
  const database = openDatabase(dirname(newFolder()))
  database.exec('CREATE TABLE t (a); PRAGMA max_page_count = 3')
  expect(() => {
    try {
      database.exec('INSERT INTO t VALUES (zeroblob(100000))')
    } catch (error) {
      throw explain(error, 'data/watershed.db')
    }
  }).toThrow(/"data" has no room on its disk.*Free some space/)
})

test('a write waits for a lock that another program holds', async () => {
  const folder = newFolder()
  const [store, reader] = [await open(folder), await open(folder)]
  const database = openDatabase(folder)
  database.exec('BEGIN IMMEDIATE')
  const written = write(store, 'out', ['x'])
  expect(await contentsOf(reader)).toEqual([])
  database.exec('COMMIT')
  expect((await written).count).toBe(1)
})

test('a lock that is held too long fails the call, and the store goes on', async () => {
  const folder = newFolder()
  const store = await openSqliteStore(folder, { create: true, busyMsMax: 30 })
  onTestFinished(() => store.close())
  const database = openDatabase(folder)
  database.exec('BEGIN IMMEDIATE')
  const written = write(store, 'out', ['lost'])
  await expect(written).rejects.toThrow(WatershedError)
  await expect(written).rejects.toThrow('locked by another process')
  database.exec('COMMIT')
  await write(store, 'out', ['x'])
  expect(await contentsOf(store)).toEqual(['x'])
})

test('storedAt does not go back when the clock does', async () => {
  const folder = newFolder()
  const store = await open(folder)
  await write(store, 'out', ['x'])
  const ahead = Date.now() + 3_600_000
  openDatabase(folder).exec(`UPDATE logs SET stored_at = ${ahead}; UPDATE entries SET stored_at = ${ahead}`)
  await write(store, 'out', ['y'])
  expect((await store.read('out', 0, 1e9)).map(({ storedAt }) => storedAt)).toEqual([ahead, ahead])
})

test('a damaged file is reported as damaged', async () => {
  const folder = newFolder()
  await (await open(folder)).close()
  const file = join(folder, 'watershed.db')
  // The first page, which holds the schema, is spared.
  writeFileSync(file, readFileSync(file).fill(0xff, 32 * 1024))
  await expect((await open(folder)).view()).rejects.toThrow(/is damaged.*Restore/)
})
