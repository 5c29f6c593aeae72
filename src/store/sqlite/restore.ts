import { existsSync, renameSync, rmSync, statSync } from 'node:fs'
import { chmod, copyFile, mkdtemp, rm, rmdir } from 'node:fs/promises'
import { dirname, join, resolve } from 'node:path'
import { DatabaseSync } from '@photostructure/sqlite'
import { reportOf, UsageError, WatershedError } from '../../model/errors.js'
import type { RestorePlan } from '../store.js'
import { syncToDisk } from './durable.js'
import { isBusy } from './failures.js'
import { DATABASE_NAME, makeFolder } from './folder.js'
import { openSqliteStore } from './sqlite-store.js'
import { ThreadLink } from './thread-link.js'

/** The copy is made and checked beside the database, and takes its place in one rename. */
export async function restoreSqliteStore(file: string, location: string, plan: RestorePlan): Promise<void> {
  const [backup, folder] = [resolve(file), resolve(location)]
  const database = join(folder, DATABASE_NAME)
  const isNew = !existsSync(folder)
  let workshop: string | undefined
  try {
    checkBackup(backup)
    // Now as well as later, so that nobody waits for a long copy only to be refused.
    withPlace(database, plan.overwrite)
    makeFolder(folder)
    workshop = await mkdtemp(join(folder, 'restoring-'))
    const copy = join(workshop, DATABASE_NAME)
    await copyFile(backup, copy)
    await chmod(copy, 0o600)
    await prepare(copy, backup, plan)
    if (existsSync(`${copy}-wal`)) throw new Error('its write-ahead log could not be folded in')
    await syncToDisk(copy)
    withPlace(database, plan.overwrite, () => {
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

function checkBackup(backup: string): void {
  const found = statSync(backup, { throwIfNoEntry: false })
  if (found?.isFile() && found.size > 0 && !existsSync(`${backup}-wal`)) return
  const fact = !found ? 'does not exist' : found.isFile() && found.size > 0 ? 'belongs to a store' : 'is not a backup'
  throw new UsageError(`"${backup}" ${fact}. Give a file that "watershed backup" wrote.`)
}

async function prepare(copy: string, backup: string, { check }: RestorePlan): Promise<void> {
  try {
    await ThreadLink.during(copy, async (thread) => {
      const damage = await thread.call('findDamage', [])
      if (damage !== undefined) throw new WatershedError(`The store "${backup}" is damaged (${damage}).`)
      await thread.call('forgetHosts', [])
    })
    const store = await openSqliteStore(dirname(copy), { create: false })
    await check(store).finally(() => store.close())
  } catch (error) {
    if (!(error instanceof WatershedError)) throw error
    // The user knows the copy only as the backup.
    const fact = error.message
      .replaceAll(copy, backup)
      .replaceAll(dirname(copy), backup)
      .replace(/ (Restore it from a backup|Move it away, or give another folder)\.$/, '')
    error.message = `Nothing was restored. ${fact}`
    throw error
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
