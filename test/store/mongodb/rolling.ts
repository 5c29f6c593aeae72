import { randomUUID } from 'node:crypto'
import { expect, onTestFinished, test } from 'vitest'
import { Unreachable } from '../../../dist/model/errors.js'
import { LOOK_BACK_MAX } from '../../../dist/store/backend.js'
import { Connection } from '../../../dist/store/mongodb/connection.js'
import { Head } from '../../../dist/store/mongodb/head.js'
import { putItems } from '../../../dist/store/mongodb/items.js'
import { putRows } from '../../../dist/store/mongodb/rows.js'
import type { MongoServer } from '../../servers/mongodb.js'
import { all, blobItem, commitOf, dropAll, item, put, textsOn } from '../backend-contract/samples.js'
import { emptyStores, inspect, open } from './scratch.js'

export function rollingTests(server: () => MongoServer): void {
  const emptyStore = emptyStores(server)
  const fresh = async () => {
    const url = await emptyStore()
    // To take the steps of a roll one by one, as a process would that stops between them.
    const connection = new Connection(url)
    onTestFinished(() => connection.close())
    return { url, backend: await open(url), connection, db: inspect(url) }
  }

  test('the commit of a writer that died before rolling it forward is read, and keeps its blob', async () => {
    const { url, backend, db } = await fresh()
    const blob = { id: randomUUID(), bytes: new TextEncoder().encode('large') }
    await backend.upload('dead', [blob])
    await put(backend, { rows: [['row', '1']], items: [item('s', 0, 'small'), blobItem('s', 1, blob)] })
    await backend.close()
    expect(await db.collection('head').findOne()).toMatchObject({ revision: 1, applied: 0 })

    const heir = await open(url)
    expect(await textsOn(heir, 's')).toEqual(['small', 'large'])
    await heir.dropLoose('dead')
    expect(await db.collection('head').findOne()).toMatchObject({ revision: 1, applied: 1 })
    expect(await textsOn(heir, 's')).toEqual(['small', 'large'])
  })

  test('a roll that stopped half way shows nothing twice, and when it thaws brings nothing back', async () => {
    const { backend, connection } = await fresh()
    const first = commitOf(1, {
      rows: Object.entries({ changed: '1', deleted: '1' }),
      items: [item('s', 0), item('s', 1)],
    })
    const roll = async () => {
      await putRows(connection.collections, [first], new Date())
      await putItems(connection.collections, [first], new Date())
    }
    await backend.commit(first)
    await roll()
    expect(await textsOn(backend, 's')).toEqual(['x', 'x'])

    await put(backend, { rows: Object.entries({ changed: '2', deleted: null }) })
    for (let count = 0; count < 10; count++) await put(backend, {})
    await dropAll(backend, [{ shelf: 's', from: 0, to: 1 }])
    while (await backend.tidy());
    await roll()
    await new Head(connection).advance(1)
    expect(await backend.look(0)).toMatchObject({ revision: 12, rows: [['changed', '2']] })
    expect(await backend.list(all('s'), 9)).toMatchObject([{ place: 1 }])
  })

  test('a roll that slept until the marks of what was dropped may be gone is refused', async () => {
    const { connection, db } = await fresh()
    const late = () =>
      putItems(connection.collections, [commitOf(1, { items: [item('s', 0)] })], new Date(Date.now() - 600_000))
    await expect(connection.call(late)).rejects.toThrow(Unreachable)
    expect(await db.collection('items').countDocuments()).toBe(0)
  })

  test('a writer rolls forward for the others when the head is full', async () => {
    const { backend, connection, db } = await fresh()
    const head = new Head(connection)
    for (let revision = 1; revision <= 64; revision++)
      await head.append({ revision, rows: `[["r${revision}",""]]`, items: [] }, 'dead')
    expect(await backend.commit(commitOf(65))).toBe(true)
    expect((await db.collection('head').findOne()).recent.length).toBeLessThan(16)
    expect((await backend.look(0)).rows).toHaveLength(64)
    expect((await backend.look(3)).rows).toHaveLength(61)
  })

  test('tidying takes replaced values, spilled commits and old marks, and a look from before those is whole', async () => {
    const { backend, db } = await fresh()
    await put(backend, { rows: Object.entries({ large: 'x'.repeat(3_000_000), deleted: '1' }) })
    await backend.tidy()
    await put(backend, { rows: Object.entries({ large: 'small', deleted: null }) })
    await backend.tidy()
    const longAgo = new Date(0)
    await db.collection('blobs').updateMany({}, { $set: { at: longAgo } })
    await db.collection('ledger').updateOne({ _id: 'deleted' }, { $set: { deletedAt: longAgo } })
    await backend.tidy()
    expect((await backend.look(1)).rows).toContainEqual(['deleted', null])

    const far = 2 + LOOK_BACK_MAX
    await db.collection('head').updateOne({}, { $set: { revision: far, applied: far, recent: [] } })
    while (await backend.tidy());
    expect(await db.collection('ledger').distinct('_id')).toEqual(['large'])
    expect(await db.collection('blobs').countDocuments()).toBe(0)
    expect(await backend.look(1)).toMatchObject({ whole: true, rows: [['large', 'small']] })
  })
}
