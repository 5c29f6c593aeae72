import { statSync } from 'node:fs'
import { join } from 'node:path'
import type { DatabaseSyncInstance } from '@photostructure/sqlite'
import { expect, test } from 'vitest'
import { LOOK_BACK_MAX } from '../../../dist/store/backend.js'
import { tuning } from '../../../dist/store/sqlite/tuning.js'
import type { Store } from '../../../dist/store/store.js'
import { all, blobItem, dropAll, item, put } from '../backend-contract/samples.js'
import { write } from '../contract/actions.js'
import { newFolder, open, openBare, openDatabase, run } from './scratch.js'

const MIB = 1 << 20

function rowsIn(database: DatabaseSyncInstance, table: string): number {
  return database.prepare(`SELECT count(*) AS count FROM ${table}`).get().count
}

/** Writes batches of 2 MiB, and returns the largest size that the write-ahead log reached. */
async function walPeakOver(store: Store, folder: string, writes: number, between = async () => {}): Promise<number> {
  const batches = [{ count: 1, batch: new Uint8Array(2 * MIB) }]
  let peak = 0
  for (let index = 0; index < writes; index++) {
    await store.write({ writer: 'w', stream: 'out', batches })
    peak = Math.max(peak, statSync(join(folder, 'watershed.db-wal')).size)
    await between()
  }
  return peak
}

test('a long read of history does not make the write-ahead log grow', async () => {
  const folder = newFolder()
  const [store, reader] = [await open(folder), await open(folder)]
  await write(store, 'out', Array(100).fill('x'))
  let seq = 0
  const peak = await walPeakOver(store, folder, 24, async () => {
    seq += (await reader.read('out', seq, 1)).length
  })
  expect(peak).toBeLessThan(tuning.checkpointBytes + 4 * MIB)
})

test('the write-ahead log stays bounded while other processes read without a pause', async () => {
  const folder = newFolder()
  const store = await open(folder)
  await Promise.all([run('reader', [folder]).nextLine(), run('reader', [folder]).nextLine()])
  expect(await walPeakOver(store, folder, 100)).toBeLessThan(2 * tuning.walBytesMax + 8 * MIB)
})

test('writes go on while another program holds a read open, and the log shrinks when it lets go', async () => {
  const folder = newFolder()
  const store = await open(folder)
  const database = openDatabase(folder)
  database.exec('BEGIN; SELECT * FROM head')
  expect(await walPeakOver(store, folder, 35)).toBeGreaterThan(tuning.walBytesMax)
  database.exec('COMMIT')
  await walPeakOver(store, folder, 2)
  expect(statSync(join(folder, 'watershed.db-wal')).size).toBeLessThanOrEqual(tuning.walKeptBytes)
})

test('dropped items leave no blob or shelf, and their space goes back to the disk', async () => {
  const folder = newFolder()
  const backend = await openBare(folder)
  const blobs = ['given', 'loose'].map((id) => ({ id, bytes: new Uint8Array(MIB) }))
  await backend.upload('owner', blobs)
  const items = Array.from({ length: 20 }, (_, place) => item(`a/${place % 3}`, place, new Uint8Array(MIB)))
  await put(backend, { items: [...items, blobItem('b', 0, blobs[0]!)] })
  expect(await backend.drop([{ prefix: 'a/' }])).toBe(true)
  await dropAll(backend, [{ prefix: 'a/' }, all('b')])
  await backend.dropLoose('owner')
  while (await backend.tidy());

  const sizeOf = (name: string) => statSync(join(folder, name)).size
  expect(sizeOf('watershed.db') + sizeOf('watershed.db-wal')).toBeLessThan(MIB)
  const database = openDatabase(folder)
  expect(['items', 'blobs', 'shelves', 'loose'].map((table) => rowsIn(database, table))).toEqual([0, 0, 0, 0])
})

test('a deleted row is forgotten once a look from before it would give the whole ledger', async () => {
  const folder = newFolder()
  const backend = await openBare(folder)
  const database = openDatabase(folder)
  await put(backend, { rows: Object.entries({ kept: '1', deleted: '1' }) })
  await put(backend, { rows: [['deleted', null]] })
  const lookAfterTidying = async (revision: number) => {
    database.exec(`UPDATE head SET revision = ${revision}`)
    while (await backend.tidy());
    return backend.look(1)
  }
  expect(await lookAfterTidying(LOOK_BACK_MAX + 1)).toMatchObject({ whole: false, rows: [['deleted', null]] })
  expect(await lookAfterTidying(LOOK_BACK_MAX + 2)).toMatchObject({ whole: true, rows: [['kept', '1']] })
  expect(rowsIn(database, 'ledger')).toBe(1)
})
