import { randomUUID } from 'node:crypto'
import { MongoClient } from 'mongodb'
import { expect, onTestFinished, test } from 'vitest'
import { describeWith } from '../../servers/programs.js'
import { all, blobItem, item, put } from '../backend-contract/samples.js'
import { contractsOn } from './contracts.js'
import { inspect, open, suiteServer } from './scratch.js'

describeWith('mongodb', 'a sharded MongoDB', () => {
  const server = suiteServer({ shape: 'sharded' })
  contractsOn(server)

  test('a store made by several at once spreads small and large items, and says what each shard holds', async () => {
    const url = server().freshUrl()
    const [backend] = await Promise.all([open(url), open(url), open(url)])
    const blobs = Array.from({ length: 60 }, () => ({ id: randomUUID(), bytes: new Uint8Array(10) }))
    await backend.upload('owner', blobs)
    await put(backend, {
      items: blobs.flatMap((blob, place) => [
        { ...item('small', place), records: 3 },
        { ...blobItem('large', place, blob), records: 5 },
      ]),
    })
    const said = await backend.shards!([all('small'), all('large')])

    const db = inspect(url)
    const held = [{}, {}]
    for (const { _id, host } of (await db.admin().command({ listShards: 1 })).shards) {
      const shard = new MongoClient(`mongodb://${host.split('/')[1]}/${db.databaseName}`)
      onTestFinished(() => shard.close())
      held[0][_id] = 3 * (await shard.db().collection('items').find({ shelf: 'small' }).toArray()).length
      held[1][_id] = 5 * (await shard.db().collection('blobs').find().toArray()).length
    }
    expect(said).toEqual(held)
    expect(held.flatMap(Object.values).map((records) => records > 0)).toEqual([true, true, true, true])
  })
})
