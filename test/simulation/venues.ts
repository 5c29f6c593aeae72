// The databases that the simulation can run on.
import { MongoClient } from 'mongodb'
import { systemClock } from '../../dist/model/clock.js'
import type { Backend } from '../../dist/store/backend.js'
import { openBackend } from '../../dist/store/open.js'
import { patiently } from '../../dist/store/patience.js'
import { startMongo } from '../servers/mongodb.js'
import { startPostgres } from '../servers/postgres.js'
import { ServedStore } from './served-store.js'
import { simulate, type Verdict } from './simulation.js'

/** A backend remembers things, and must be right though others have written meanwhile. */
const BACKENDS = 3

const SERVERS = {
  postgres: () => startPostgres(),
  mongodb: () => startMongo({ shape: 'replica-set' }),
  'mongodb-sharded': () => startMongo({ shape: 'sharded' }),
}

export type VenueName = 'sqlite' | keyof typeof SERVERS
export const VENUE_NAMES = ['sqlite', ...Object.keys(SERVERS)]

export interface Venue {
  /** In a store of its own. */
  simulate(seed: number): Promise<Verdict>
  close(): Promise<void>
}

/** MongoDB keeps files open for each. */
async function dropDatabase(url: string): Promise<void> {
  const client = new MongoClient(url)
  await client
    .db()
    .dropDatabase()
    .finally(() => client.close())
}

/** Starts a server, unless it is SQLite, which is in memory. */
export async function openVenue(name: VenueName): Promise<Venue> {
  if (name === 'sqlite') return { simulate, async close() {} }
  const server = await SERVERS[name]()
  return {
    async simulate(seed) {
      const url = server.freshUrl()
      const backends: Backend[] = []
      try {
        while (backends.length < BACKENDS) backends.push(await patiently(systemClock, () => openBackend(url)))
        return await simulate(seed, { storeOn: (timeline) => new ServedStore(timeline, backends) })
      } finally {
        await Promise.all(backends.map((backend) => backend.close()))
        if (name !== 'postgres') await dropDatabase(url)
      }
    },
    close: () => server.stop(),
  }
}
