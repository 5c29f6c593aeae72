import { expect, test } from 'vitest'
import { UsageError } from '../../../dist/model/errors.js'
import type { MongoServer } from '../../servers/mongodb.js'
import { all, commitOf, item, put, textsOn } from '../backend-contract/samples.js'
import { inspect, open } from './scratch.js'

export function openingTests(server: () => MongoServer): void {
  test('a missing store is not made unless asked for, and several may make it at once', async () => {
    const url = server().freshUrl()
    await expect(open(url, false)).rejects.toThrow(UsageError)
    await expect(open(url, false)).rejects.toThrow(/There is no store in "mongodb:/)
    expect(await inspect(url).listCollections().toArray()).toEqual([])

    const backends = await Promise.all([open(url), open(url), open(url), open(url)])
    for (const backend of backends) await put(backend, {})
    expect((await (await open(url, false)).look(0)).revision).toBe(4)
  })

  test("the database is watershed unless the URL names one, and never MongoDB's own", async () => {
    await open(server().url)
    await open(server().url.replace('/?', '/watershed?'), false)
    await expect(open(server().url.replace('/?', '/admin?'))).rejects.toThrow(/MongoDB's own database "admin"/)
  })

  test.each(['head', 'items'])("a database with somebody else's %s is refused and left alone", async (name) => {
    const url = server().freshUrl()
    await inspect(url).collection(name).insertOne({ mine: true })
    await expect(open(url)).rejects.toThrow(`has a collection "${name}" that is not Watershed's`)
    expect(await inspect(url).listCollections().toArray()).toMatchObject([{ name }])
  })

  test('a newer format is refused, also by a process that has the store open', async () => {
    const url = server().freshUrl()
    const backend = await open(url)
    const head = inspect(url).collection('head')
    await head.updateOne({}, { $inc: { format: 1 } })
    const newer = /has format 2, which is newer.*Upgrade Watershed/
    await expect(open(url)).rejects.toThrow(newer)
    await expect(backend.look(0)).rejects.toThrow(newer)
    await expect(backend.drop([all('s')])).rejects.toThrow(newer)
    expect(await backend.commit(commitOf(1))).toBe(false)
    expect(await head.findOne()).toMatchObject({ revision: 0 })
  })

  test('the URL cannot weaken writes or reads', async () => {
    const url = server().freshUrl()
    const backend = await open(`${url}&w=0&journal=false&readConcernLevel=local&readPreference=secondary&appName=weak`)
    const db = inspect(url)
    await db.command({ profile: 2 })
    await put(backend, { items: [item('s', 0)] })
    expect(await textsOn(backend, 's')).toEqual(['x'])
    await db.command({ profile: 0 })

    const finds = await db.collection('system.profile').find({ appName: 'weak', op: 'query' }).toArray()
    expect(new Set(finds.map(({ command }) => command.readConcern.level))).toEqual(
      new Set(['linearizable', 'majority']),
    )
    const updates = await db.collection('system.profile').find({ appName: 'weak', op: 'update' }).toArray()
    expect(updates).toHaveLength(1)
    const { collections } = backend as never as { collections: Record<string, { writeConcern: unknown }> }
    for (const { writeConcern } of Object.values(collections))
      expect(writeConcern).toMatchObject({ w: 'majority', j: true })
  })
}
