import { mkdtempSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { startMongo } from '../../test/servers/mongodb.js'
import { startPostgres } from '../../test/servers/postgres.js'
import { CACHE } from '../contenders.js'

export interface Database {
  name: string
  /** The location of a store that does not exist yet. */
  fresh(): string
}

/** SQLite, PostgreSQL with its default settings, and a MongoDB replica set of one, all on this machine. */
export async function withDatabases<T>(
  work: (sqlite: Database, postgres: Database, mongodb: Database) => Promise<T>,
): Promise<T> {
  const folder = mkdtempSync(join(CACHE, 'stores-'))
  const [postgres, mongodb] = await Promise.all([startPostgres(), startMongo({ shape: 'replica-set' })])
  try {
    return await work(
      { name: 'SQLite', fresh: () => mkdtempSync(join(folder, 'store-')) },
      { name: 'PostgreSQL', fresh: postgres.freshUrl },
      { name: 'MongoDB', fresh: mongodb.freshUrl },
    )
  } finally {
    await Promise.all([postgres.stop(), mongodb.stop()])
    rmSync(folder, { recursive: true, force: true })
  }
}
