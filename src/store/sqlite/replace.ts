import { existsSync, renameSync, rmSync } from 'node:fs'
import { mkdtemp, rm, rmdir } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { DatabaseSync } from '@photostructure/sqlite'
import { reportOf, UsageError, WatershedError } from '../../model/errors.js'
import { syncToDisk } from './durable.js'
import { isBusy } from './failures.js'
import { DATABASE_NAME, makeFolder } from './folder.js'

/** `make` leaves a closed store in a folder beside the database, whose place it takes in one rename. */
export async function replaceDatabase(
  folder: string,
  overwrite: boolean,
  make: (workshop: string) => Promise<void>,
): Promise<void> {
  const database = join(folder, DATABASE_NAME)
  const isNew = !existsSync(folder)
  let workshop: string | undefined
  try {
    // Now as well as later, so that nobody waits for a long copy only to be refused.
    withPlace(database, overwrite)
    makeFolder(folder)
    workshop = await mkdtemp(join(folder, 'restoring-'))
    await make(workshop)
    const copy = join(workshop, DATABASE_NAME)
    if (existsSync(`${copy}-wal`)) throw new Error('its write-ahead log could not be folded in')
    await syncToDisk(copy)
    withPlace(database, overwrite, () => {
      for (const suffix of ['-wal', '-shm', '-journal']) rmSync(database + suffix, { force: true })
      renameSync(copy, database)
    })
    await syncToDisk(folder)
  } catch (error) {
    if (error instanceof WatershedError) throw error
    throw new WatershedError(
      `The store "${folder}" could not be restored (${reportOf(error).message}). Check that it is a folder that you may write, and that its disk has room.`,
    )
  } finally {
    if (workshop !== undefined) await rm(workshop, { recursive: true, force: true })
    if (workshop !== undefined && isNew && !existsSync(database)) {
      await rm(join(folder, '.gitignore'), { force: true })
      await rmdir(folder).catch(() => {})
    }
  }
}

/** Runs `work` while no other connection, of any process, has the database open. */
function withPlace(database: string, overwrite: boolean, work?: () => void): void {
  if (!existsSync(database)) {
    work?.()
    return
  }
  const folder = dirname(database)
  if (!overwrite) {
    throw new UsageError(
      `There is a store in "${folder}" already. Give another folder, or replace it with --overwrite.`,
    )
  }
  const old = new DatabaseSync(database, { timeout: 0 })
  try {
    try {
      old.exec('PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT')
      // Out of WAL mode, a process that has just opened the old file finds that it has moved, and writes nothing.
      if (work) old.exec('PRAGMA journal_mode = DELETE')
    } catch (error) {
      // Any other failure is of a damaged store, which is what a restore is for.
      if (isBusy(error))
        throw new UsageError(`The store "${folder}" is in use. Stop its hosts and whatever else has it open.`)
    }
    // Windows cannot replace an open file, which also keeps it from replacing one that is in use.
    if (process.platform === 'win32') old.close()
    work?.()
  } finally {
    if (old.isOpen) old.close()
  }
}
