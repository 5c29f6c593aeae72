import { randomBytes } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { Binary, BSON, type Db, Decimal128, Long, MongoClient, ObjectId, Timestamp, UUID } from 'mongodb'
import { afterAll, beforeAll, describe, expect, onTestFinished } from 'vitest'
import { mongodbSink, mongodbSource } from '../../dist/index.js'
import { ascending, eventually, type Lab, numbered, range, test } from '../engine/kit.js'
import { type MongoOptions, type MongoServer, startMongo } from '../servers/mongodb.js'
import { startProcess } from '../servers/mongodb-process.js'
import { describeWith } from '../servers/programs.js'
import { HOST, sinkPromises } from './database-sinks.js'
import { contextIn } from './drive.js'

let server: MongoServer
let client: MongoClient
let db: Db
let collections = 0

const fresh = (options = {}, within = db) => within.createCollection<{ _id?: never }>(`c${++collections}`, options)

async function ownServer(options: MongoOptions): Promise<{ own: MongoServer; url: string; db: Db }> {
  const own = await startMongo(options)
  const url = own.freshUrl()
  const client = new MongoClient(url)
  onTestFinished(() => client.close().then(own.stop))
  return { own, url, db: client.db() }
}

const codeOf = (maker: string, collection: string, given: string) =>
  `import { ${maker} } from 'watershed-streams'
   export const ${maker}Made = ${maker}({ ...{ url: () => process.env.TEST_MONGODB }, collection: '${collection}', ${given} })\n`
const sink = (collection: string, options = '') =>
  codeOf('mongodbSink', collection, `name: 'save', ...{ input: 'in' }, ...{ ${options} }`)
const source = (collection: string, options = '') =>
  codeOf('mongodbSource', collection, `name: 'read', output: 'rows', ${options}`)
const reasonsIn = async (lab: Lab) =>
  (await lab.read('save.dead')).sort((a, b) => a.offset - b.offset).map(({ error }) => error.message)
const arrived = (lab: Lab, count: number) => eventually(async () => expect(await lab.count('rows')).toBe(count))

/** Reads yield by yield, so that the test decides what happens between them. */
function reading(collection: string, position?: unknown, options = {}) {
  const stop = new AbortController()
  const definition = mongodbSource({
    name: 'read',
    output: 'rows',
    url: process.env.TEST_MONGODB,
    collection,
    ...options,
  })
  const yields = definition.read({ ...contextIn('read', '.'), signal: stop.signal, position })[Symbol.asyncIterator]()
  onTestFinished(async () => {
    stop.abort()
    await yields.return?.()
  })
  return async () => (await yields.next()).value
}

describeWith('mongodb', 'MongoDB', () => {
  beforeAll(async () => {
    server = await startMongo({ shape: 'replica-set', auth: true })
    client = new MongoClient(server.freshUrl(), { writeConcern: { w: 'majority' } })
    db = client.db()
    // The connectors get no more rights than an application has.
    await db.command({ createUser: 'app', pwd: 'p@ss', roles: ['readWrite'] })
    process.env.TEST_MONGODB = `mongodb://app:p%40ss@127.0.0.1:${server.ports[0]}/${db.databaseName}?replicaSet=rs0`
  })
  afterAll(async () => {
    await client?.close()
    await server?.stop()
  })

  describe('the sink', () => {
    sinkPromises({
      async freshBin() {
        const bin = await fresh({ validator: { n: { $not: { $lt: 0 } } } })
        await bin.createIndex({ k: 1 }, { unique: true, sparse: true })
        const [ledger, own] = [db.collection('watershed_sinks'), { target: bin.collectionName }]
        return {
          sink: (options) => sink(bin.collectionName, options),
          definition: mongodbSink({ name: 'save', input: 'in', url: process.env.TEST_MONGODB, collection: own.target }),
          rows: () => bin.find().toArray(),
          empty: () => bin.deleteMany(),
          forget: () => ledger.deleteMany(own),
          takeBackWrite: () => ledger.updateMany(own, { $inc: { writes: -1 } }),
        }
      },
      driver: 'mongodb',
      hook: `import { ClientSession } from 'mongodb'
        const { commitTransaction } = ClientSession.prototype
        ClientSession.prototype.commitTransaction = function () { return aroundCommit(() => commitTransaction.call(this)) };`,
    })

    test.for(['', `key: 'k'`])('values and odd names go in and come back exactly (%s)', async (options, { lab }) => {
      const bin = await fresh()
      await bin.createIndex({ k: 1 }, { unique: true })
      const records = [
        {
          k: 1,
          at: new Date(-1),
          big: 2n ** 63n - 1n,
          bytes: new Uint8Array([0, 255]),
          zero: -0,
          none: null,
          text: 'a\0😀',
        },
        {
          k: 2,
          'a.b': 1,
          $set: { k: 1 },
          nested: [{ $inc: { 'x.y': '$k' } }],
          _bsontype: 'Long',
          ['__proto__']: { a: 1 },
        },
        { k: { $gt: 0 }, v: '$k' },
        { k: { $oid: 'just text' }, '': 1 },
      ]
      await lab.run(sink(bin.collectionName, options), { in: records })
      expect(await reasonsIn(lab)).toEqual([])
      await lab.run(source(bin.collectionName, 'follow: false'))
      expect(await lab.read('rows')).toEqual(
        records.map((record) => ({ _id: expect.stringMatching(/^\w{24}$/), ...record })),
      )
    })

    test('each kind of refusal is one dead letter, in a collection that it makes', async ({ lab }) => {
      const bad = [
        [{ _id: 0 }, 'duplicate key'],
        [{ _id: [1] }, '_id'],
        [{ _id: { $gt: 1 } }, '_id'],
        [{ big: 2n ** 63n }, 'record.big is a bigint of more than 64 bits'],
        [{ list: ['\ud800'] }, 'record.list[0] has half of a surrogate pair'],
        [{ 'a\0': 1 }, 'a name that MongoDB cannot hold'],
        [{ bulk: new Array(2_000_000).fill(null) }, 'more than a document may'],
      ] as const
      const records = bad.flatMap(([record], index) => [...range(100, 100 * index).map((_id) => ({ _id })), record])
      await lab.run(sink('made'), { in: records })
      expect(await reasonsIn(lab)).toEqual(bad.map(([, reason]) => expect.stringContaining(reason)))
      expect(await db.collection('made').distinct('_id')).toEqual(range(700))
    })
  })

  test('the types that only MongoDB has become text, or with extendedJson are copied as they are', async ({
    lab,
    ws,
  }) => {
    const [from, to] = [await fresh(), await fresh()]
    const [_id, uuid] = [new ObjectId(), new UUID()]
    const exact = Decimal128.fromString('0.1000000000000000000000000000000001')
    const others = { stamp: new Timestamp({ t: 1, i: 2 }), pattern: /a/i, user: new Binary(Buffer.of(1), 128) }
    await from.insertOne({ _id, uuid, exact, small: Long.fromInt(5), link: { $ref: 'c', $id: _id }, ...others })
    await lab.run(source(from.collectionName, 'follow: false'))
    expect(await lab.read('rows')).toMatchObject([
      { _id: String(_id), uuid: String(uuid), exact: String(exact), small: 5, stamp: { $timestamp: { t: 1, i: 2 } } },
    ])
    await ws.reset('read', { outputs: 'reset' })
    const both = `extendedJson: true, `
    await lab.run(
      source(from.collectionName, `${both} follow: false, filter: { _id: { $oid: '${_id}' } }`) +
        sink(to.collectionName, `${both} input: 'rows', key: '_id'`),
    )
    const exactly = async (bin) =>
      BSON.EJSON.serialize(await bin.findOne({}, { promoteLongs: false }), { relaxed: false })
    expect(await exactly(to)).toEqual(await exactly(from))
  })

  test('what cannot work is refused when it is added, with no password in the words', async ({ lab, ws }) => {
    await db.createCollection('orders')
    await db.createCollection('ring', { capped: true, size: 4096 })
    const alone = await ownServer({ shape: 'standalone' })
    await alone.db.collection('orders').insertOne({ n: 1 })
    const login = (password: string) => `url: 'mongodb://app:${password}@127.0.0.1:${server.ports[0]}/shop'`
    for (const [code, words] of [
      [sink('orders', `key: 'k'`), 'createIndex({"k":1}, { unique: true })'],
      [sink('ring'), 'capped'],
      [sink('orders', `url: '${alone.url}'`), 'needs transactions'],
      [sink('orders', `url: '${alone.own.url}'`), 'names no database'],
      [sink('orders', login('hunter2')), 'Authentication failed'],
      [sink('orders', login('a@b:hunter2')), 'Sink "save"'],
      [source('order'), 'Did you mean "orders"?'],
      [source('orders', 'filter: { $expr: true }'), 'cannot be applied to changes'],
      [source('orders', 'filter: { n: { $gtt: 1 } }'), '$gtt'],
      [source('orders', `url: '${alone.url}'`), 'change streams'],
    ]) {
      const message = await ws.add(lab.modules(code!)).then(
        () => 'added',
        (error) => error.message,
      )
      expect(message).toContain(words)
      expect(message).not.toContain('hunter2')
    }
    await lab.run(source('orders', `url: '${alone.url}', follow: false`))
    expect(await lab.column('rows')).toEqual([1])
  })

  describe('the source', () => {
    test('events tell of each change to the chosen documents and fields', async ({ lab, stderr }) => {
      const bin = await fresh({ collation: { locale: 'en', strength: 2 } })
      await bin.insertMany([
        { _id: 1, kind: 'A', n: 1, secret: 1 },
        { _id: 2, kind: 'b' },
      ])
      await lab.host(source(bin.collectionName, `changes: 'events', fields: ['n'], filter: { $or: [{ kind: 'a' }] }`))
      await arrived(lab, 1)
      await bin.insertMany([
        { _id: 3, kind: 'b' },
        { _id: 4, kind: 'A', n: 4 },
      ])
      await bin.updateOne({ _id: 1 }, { $set: { n: 2, secret: 2 } })
      await bin.deleteOne({ _id: 4 })
      await arrived(lab, 4)
      expect(await lab.read('rows')).toEqual([
        { operation: 'read', _id: 1, document: { _id: 1, n: 1 } },
        { operation: 'insert', _id: 4, document: { _id: 4, n: 4 } },
        { operation: 'update', _id: 1, document: { _id: 1, n: 2 }, updated: { n: 2 }, removed: [] },
        { operation: 'delete', _id: 4, document: null },
      ])
      await bin.drop()
      await eventually(() => expect(stderr()).toContain('was dropped or renamed'))
    })

    test('a first read that outlives its snapshot, over ids of mixed types, meets the changes exactly', async () => {
      const bin = await fresh()
      const window = (seconds: number) =>
        client.db('admin').command({ setParameter: 1, minSnapshotHistoryWindowInSeconds: seconds })
      await bin.insertMany(
        [...range(5000), 'text', { a: new ObjectId() }, new ObjectId()].map((_id, n) => ({ _id, n })),
      )
      const first = await reading(bin.collectionName)()
      // Of each pair, one lies in what has been read, and the other in what has not.
      await bin.insertMany([
        { _id: -1, n: 5003 },
        { _id: 'u', n: 5004 },
      ])
      await bin.updateMany({ _id: { $in: [0, 4999] } }, { $inc: { n: 10_000 } })
      await window(0)
      onTestFinished(() => window(300).then(() => {}))
      const readConcern = { level: 'snapshot', atClusterTime: BSON.deserialize(first.position).stretches[0].at }
      await eventually(async () => {
        await db.collection('noise').insertOne({})
        await expect(db.command({ find: bin.collectionName, limit: 1, readConcern })).rejects.toThrow()
      })
      await window(300)

      const next = reading(bin.collectionName, first.position)
      const records = [...first.records, ...(await next()).records]
      await bin.insertOne({ _id: 4500.5, n: 5005 })
      while (records.at(-1).n !== 5005) records.push(...(await next()).records)
      expect(ascending(records.map(({ n }) => n))).toEqual([...range(5006).filter((n) => n !== 4999), 10_000, 14_999])
    })

    test('an oplog that has rolled past the position is an error', async () => {
      const tiny = await startProcess('mongod', (folder) => [
        `--dbpath=${folder}`,
        '--replSet=tiny',
        '--oplogSize=1',
        '--syncdelay=1',
        '--setParameter=minSnapshotHistoryWindowInSeconds=0',
      ])
      const url = `mongodb://127.0.0.1:${tiny.port}/shop?directConnection=true`
      const own = new MongoClient(url)
      onTestFinished(() => own.close().then(() => tiny.kill()))
      await own.db('admin').command({ replSetInitiate: {} })
      await eventually(() => own.db().createCollection('orders'))
      const { position } = await reading('orders', undefined, { url })()
      const { at } = BSON.deserialize(position).stretches[0]
      await eventually(async () => {
        await own
          .db()
          .collection('noise')
          .insertOne({ bulk: randomBytes(500_000) })
        // The oplog is cut only behind a checkpoint.
        await own.db('admin').command({ fsync: 1 })
        expect((await own.db('local').collection('oplog.rs').findOne())!.ts.greaterThan(at)).toBe(true)
      })
      await expect(reading('orders', position, { url })()).rejects.toThrow('the oplog has rolled past it')
    })
  })

  test('a sharded collection is read, followed and written', { timeout: 120_000 }, async ({ lab }) => {
    const { url, db } = await ownServer({ shape: 'sharded' })
    const [from, to] = [await fresh({}, db), await fresh({ validator: { n: { $gte: 0 } } }, db)]
    for (const { namespace } of [from, to]) {
      await db.client.db('admin').command({ shardCollection: namespace, key: { _id: 'hashed' } })
    }
    const documents = range(5000).map((n) => ({ _id: n, n: n % 2000 === 7 ? -n : n }))
    await from.insertMany(documents.slice(0, 4500), { ordered: false })
    const host = await lab.host(
      source(from.collectionName, `url: '${url}'`) + sink(to.collectionName, `url: '${url}', input: 'rows'`),
    )
    await arrived(lab, 4500)
    await from.insertMany(documents.slice(4500), { ordered: false })
    await arrived(lab, 5000)
    await lab.settle()
    await host.stop()
    expect(await to.find().sort({ _id: 1 }).toArray()).toEqual(documents.filter(({ n }) => n >= 0))
    expect(await reasonsIn(lab)).toEqual(range(3).map(() => expect.stringContaining('failed validation')))
  })

  test('a collection is copied whole under racing writers, kills of the host and a failover', {
    timeout: 120_000,
  }, async ({ lab, ws }) => {
    const { own, url, db } = await ownServer({ shape: 'replica-set', members: 3 })
    const [from, to] = [await fresh({}, db), await fresh({}, db)]
    await from.insertMany(numbered(10_000))
    const given = `url: '${url}', fields: ['n'],`
    await ws.add(lab.modules(source(from.collectionName, given) + sink(to.collectionName, `${given} input: 'rows'`)))
    let [writing, n] = [true, 10_000]
    const writers = range(3).map(async () => {
      while (writing)
        await from.insertOne({ _id: Math.random(), n: n++ }).then(
          () => sleep(20),
          () => {},
        )
    })
    const movesOn = async () => {
      const before = await eventually(() => to.countDocuments())
      await eventually(async () => expect(await to.countDocuments()).toBeGreaterThan(before))
    }
    for (const round of range(3)) {
      const host = lab.program(HOST)
      await movesOn()
      if (round === 1) await own.killPrimary().then(movesOn)
      host.child.kill('SIGKILL')
      await host.ended
      expect(host.output()).not.toContain('Module')
    }
    writing = false
    await Promise.all(writers)
    const host = await ws.startHost()
    const numbersIn = async (bin) => ascending((await bin.find().toArray()).map(({ n }) => n))
    const all = await numbersIn(from)
    await eventually(async () => expect(await to.countDocuments()).toBeGreaterThanOrEqual(all.length))
    expect(await numbersIn(to)).toEqual(all)
    expect(await lab.count('save.dead')).toBe(0)
    await host.stop()
  })
})
