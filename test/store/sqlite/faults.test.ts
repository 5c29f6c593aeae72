import { readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { WatershedError } from '../../../dist/model/errors.js'
import { LedgerStore } from '../../../dist/store/ledger/ledger-store.js'
import { openSqliteBackend } from '../../../dist/store/sqlite/backend.js'
import { explain } from '../../../dist/store/sqlite/failures.js'
import { all, blobItem, commitOf, item, put, textsOn } from '../backend-contract/samples.js'
import { contentsOf, write } from '../contract/actions.js'
import { newFolder, open, openBare, openDatabase, run } from './scratch.js'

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
  const store = new LedgerStore(await openSqliteBackend(folder, { create: true, busyMsMax: 30 }))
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

test('a read stops before an item whose bytes are lost, and those after it can be read', async () => {
  const folder = newFolder()
  const backend = await openBare(folder)
  await put(backend, { items: ['a', 'lost', 'c'].map((text, place) => item('s', place, text)) })
  openDatabase(folder).exec("DELETE FROM blobs WHERE bytes = CAST('lost' AS BLOB)")
  const placesFrom = async (from: number) => (await backend.read({ ...all('s'), from }, 1e9)).map(({ place }) => place)
  expect([await placesFrom(0), await placesFrom(1), await placesFrom(2)]).toEqual([[0], [], [2]])
})

test('a commit that names a blob that has gone changes nothing', async () => {
  const backend = await openBare(newFolder())
  const items = [item('s', 0), blobItem('s', 1, { id: 'gone', bytes: new Uint8Array(1) })]
  await expect(backend.commit(commitOf(1, { items }))).rejects.toThrow('Nothing was written')
  expect([(await backend.look(0)).revision, await textsOn(backend, 's')]).toEqual([0, []])
})

test('a damaged file is reported as damaged', async () => {
  const folder = newFolder()
  await (await open(folder)).close()
  const file = join(folder, 'watershed.db')
  // The first page, which holds the schema, is spared.
  writeFileSync(file, readFileSync(file).fill(0xff, 32 * 1024))
  await expect((await open(folder)).view()).rejects.toThrow(/is damaged.*Restore/)
})
