import { MongoClient } from 'mongodb'
import { afterAll, beforeAll, onTestFinished } from 'vitest'
import { openMongoBackend } from '../../../dist/store/mongodb/backend.js'
import { type MongoOptions, type MongoServer, startMongo } from '../../servers/mongodb.js'

/** A server for the tests of the enclosing suite. */
export function suiteServer(options: MongoOptions): () => MongoServer {
  let server: MongoServer
  beforeAll(async () => {
    server = await startMongo(options)
  }, 120_000)
  afterAll(() => server?.stop())
  return () => server
}

export async function open(url: string, create = true) {
  const backend = await openMongoBackend(url, { create })
  onTestFinished(() => backend.close())
  return backend
}

/** The URL's database, behind the store's back. */
export function inspect(url: string) {
  const client = new MongoClient(url, { w: 'majority' })
  onTestFinished(() => client.close())
  return client.db()
}

/**
 * Gives the URL of an empty store each time. Making a database is slow, so three take turns: what a closed store had
 * already sent has ended before its database is emptied.
 */
export function emptyStores(server: () => MongoServer): () => Promise<string> {
  const urls: string[] = []
  return async () => {
    const url = urls.length < 3 ? server().freshUrl() : urls.shift()!
    urls.push(url)
    const db = inspect(url)
    await Promise.all([
      ...['ledger', 'items', 'blobs', 'leases'].map((name) => db.collection(name).deleteMany()),
      db.collection('head').updateOne({}, { $set: { revision: 0, applied: 0, recent: [] }, $unset: { turn: true } }),
    ])
    return url
  }
}
