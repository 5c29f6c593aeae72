import { randomBytes } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { MongoClient } from 'mongodb'
import { type MongoProcess, startProcess } from './mongodb-process.js'

export interface MongoOptions {
  shape: 'standalone' | 'replica-set' | 'sharded'
  /** Of the replica set, or of each shard. 1 by default; it takes 3 to outlive `killPrimary`. */
  members?: number
  /** 2 by default. */
  shards?: number
  /** Asks for a password. The URLs then carry that of a user who may do everything. */
  auth?: boolean | { user: string; password: string }
  /** More arguments for each mongod. */
  args?: string[]
}

export interface MongoServer {
  /** Names no database. */
  url: string
  /** Names a database of its own. */
  freshUrl(): string
  /** Where clients connect: the members, or the router. */
  ports: number[]
  /** Kills the primary of the replica set, or of the first shard, and does not wait for the election. */
  killPrimary(): Promise<void>
  stop(): Promise<void>
}

const hostsOf = (group: MongoProcess[]): string => group.map(({ port }) => `127.0.0.1:${port}`).join(',')

export async function startMongo(options: MongoOptions): Promise<MongoServer> {
  const { shape, members = 1, shards = 2, auth, args = [] } = options
  const login = auth === true ? { user: 'root', password: randomBytes(12).toString('hex') } : auth || undefined
  const key = randomBytes(32).toString('hex')
  const starts: Promise<MongoProcess>[] = []

  const start = (program: 'mongod' | 'mongos', own: string[]): Promise<MongoProcess> => {
    const starting = startProcess(program, (folder) => {
      const all = [...own]
      if (program === 'mongod') all.push(`--dbpath=${folder}`, '--wiredTigerCacheSizeGB=0.5', ...args)
      if (!login) return all
      writeFileSync(join(folder, 'key'), key, { mode: 0o600 })
      return [...all, `--keyFile=${join(folder, 'key')}`]
    })
    starts.push(starting)
    return starting
  }
  const startSet = async (name: string, count: number, role: string[] = []): Promise<MongoProcess[]> => {
    const own = [`--replSet=${name}`, '--oplogSize=990', ...role]
    const group = await Promise.all(Array.from({ length: count }, () => start('mongod', own)))
    await run(group[0]!, {
      replSetInitiate: {
        _id: name,
        configsvr: role.includes('--configsvr'),
        members: group.map((member, _id) => ({ _id, host: hostsOf([member]) })),
        settings: { electionTimeoutMillis: 2000, heartbeatIntervalMillis: 200 },
      },
    })
    await primaryOf(group)
    return group
  }
  const stop = async (): Promise<void> => {
    await Promise.allSettled(starts.map(async (starting) => (await starting).kill()))
  }

  try {
    let sets: MongoProcess[][]
    let front: MongoProcess[]
    if (shape === 'sharded') {
      const routing = startSet('config', 1, ['--configsvr']).then((config) =>
        start('mongos', [`--configdb=config/${hostsOf(config)}`]),
      )
      const sharding = Array.from({ length: shards }, (_, index) => startSet(`shard${index}`, members, ['--shardsvr']))
      const [router, ...groups] = await Promise.all([routing, ...sharding])
      front = [router]
      sets = groups
      for (const [index, group] of sets.entries()) await run(router, { addShard: `shard${index}/${hostsOf(group)}` })
    } else {
      front = shape === 'standalone' ? [await start('mongod', [])] : await startSet('rs0', members)
      sets = [front]
    }
    if (login) await run(await primaryOf(front), { createUser: login.user, pwd: login.password, roles: ['root'] })

    const user = login ? `${encodeURIComponent(login.user)}:${encodeURIComponent(login.password)}@` : ''
    const query = [shape === 'replica-set' && 'replicaSet=rs0', login && 'authSource=admin'].filter(Boolean).join('&')
    const urlOf = (database: string): string => `mongodb://${user}${hostsOf(front)}/${database}${query && `?${query}`}`
    return {
      url: urlOf(''),
      freshUrl: () => urlOf(`store_${randomBytes(6).toString('hex')}`),
      ports: front.map(({ port }) => port),
      killPrimary: async () => (await primaryOf(sets[0]!)).kill(),
      stop,
    }
  } catch (error) {
    await stop()
    throw error
  }
}

/** Needs no password: a server trusts loopback until it has its first user, and answers `hello` always. */
async function run(server: MongoProcess, command: object) {
  const client = new MongoClient(`mongodb://${hostsOf([server])}`, { directConnection: true })
  try {
    return await client.db('admin').command(command)
  } finally {
    await client.close()
  }
}

async function primaryOf(group: MongoProcess[]): Promise<MongoProcess> {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(100)) {
    for (const member of group) if (member.alive() && (await run(member, { hello: 1 })).isWritablePrimary) return member
  }
  throw new Error(`None of ${hostsOf(group)} became the primary.`)
}
