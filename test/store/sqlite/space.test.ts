import { statSync } from 'node:fs'
import { join } from 'node:path'
import type { DatabaseSyncInstance } from '@photostructure/sqlite'
import { expect, test } from 'vitest'
import { tuning } from '../../../dist/store/sqlite/tuning.js'
import type { Store } from '../../../dist/store/store.js'
import { change, commit, LONG_LEASE_MS, start, write } from '../contract/actions.js'
import { bytes, hostReport, records, step } from '../contract/samples.js'
import { newFolder, open, openDatabase, run } from './scratch.js'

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
  database.exec('BEGIN; SELECT * FROM counters')
  expect(await walPeakOver(store, folder, 35)).toBeGreaterThan(tuning.walBytesMax)
  database.exec('COMMIT')
  await walPeakOver(store, folder, 2)
  expect(statSync(join(folder, 'watershed.db-wal')).size).toBeLessThanOrEqual(tuning.walKeptBytes)
})

test('a delta is deleted once snapshots cover all its slots', async () => {
  const folder = newFolder()
  const store = await open(folder)
  const database = openDatabase(folder)
  const fence = await start(store, 'a')
  const cover = (slot: number) => ({ snapshots: [{ stateVersion: 1, slot, chunks: [] }] })
  await commit(
    store,
    step(fence, 1, { delta: { stateVersion: 1, slots: [1, 200], bytes: bytes('x') } }),
    step(fence, 2, cover(1)),
  )
  expect(rowsIn(database, 'deltas')).toBe(1)
  await commit(store, step(fence, 3, cover(200)))
  expect([rowsIn(database, 'deltas'), rowsIn(database, 'blobs')]).toEqual([0, 0])
})

test('no bytes are left when all that named them is gone', async () => {
  const folder = newFolder()
  const store = await open(folder)
  const value = bytes('x')
  const fence = await start(store, 'a', { instances: 2 })
  for (const number of [1, 2]) {
    await change(store, { code: { bundle: value } })
    for (const chunk of [0, 1, 1]) await store.stage(fence, chunk, value)
    await commit(
      store,
      step(fence, number, {
        appends: [records('x'), records(0)],
        local: value,
        delta: { stateVersion: 1, slots: [1], bytes: value },
        snapshots: [{ stateVersion: 1, slot: 2, chunks: [value, value] }],
      }),
    )
    await store.stage({ writer: 'w' }, 0, value)
    await store.write({ writer: 'w', stream: 'out', batches: [{ count: 1, batch: 0 }], idempotencyKey: 'key' })
  }
  await change(store, { remove: ['a'], clear: ['out'] })
  await store.stage(fence, 0, value)
  expect(rowsIn(openDatabase(folder), 'blobs')).toBe(0)
})

test('the chunks of a writer, and the row of a host, go after a day of silence', async () => {
  const folder = newFolder()
  const store = await open(folder)
  const database = openDatabase(folder)
  await store.heartbeat(hostReport('silent'), 1)
  for (const writer of ['silent', 'slow']) await store.stage({ writer }, 0, bytes('x'))
  const longAgo = Date.now() - tuning.abandonedMs - 1000
  database.exec(`UPDATE staged SET staged_at = ${longAgo}; UPDATE hosts SET expires_at = ${longAgo}`)
  await store.stage({ writer: 'slow' }, 1, bytes('x'))
  await store.heartbeat(hostReport('live'), LONG_LEASE_MS)
  expect(database.prepare('SELECT owner FROM staged').all()).toMatchObject([{ owner: 'slow' }, { owner: 'slow' }])
  expect([rowsIn(database, 'blobs'), rowsIn(database, 'hosts')]).toEqual([2, 1])
})
