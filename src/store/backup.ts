import { randomBytes } from 'node:crypto'
import { existsSync, statSync } from 'node:fs'
import { link, mkdir, realpath, rename, rm, stat } from 'node:fs/promises'
import { basename, dirname, join, resolve } from 'node:path'
import { reportOf, UsageError, WatershedError } from '../model/errors.js'
import { kindOf } from './location.js'
import { openSqliteBackend } from './sqlite/backend.js'
import { syncToDisk } from './sqlite/durable.js'
import { DATABASE_NAME } from './sqlite/folder.js'
import type { Store } from './store.js'

/**
 * Copies a store of any kind, as it is at one moment, to a private SQLite file, while other calls go on.
 * The copy gets its name only once it is whole and on disk. Resolves to its size.
 */
export async function backUp(
  store: Store,
  location: string,
  file: string,
  { overwrite }: { overwrite: boolean },
): Promise<number> {
  const target = resolve(file)
  const workshop = `${target}.${randomBytes(4).toString('hex')}.partial`
  const copy = join(workshop, DATABASE_NAME)
  try {
    await mkdir(dirname(target), { recursive: true })
    await checkTarget(location, target, overwrite)
    await mkdir(workshop, { mode: 0o700 })
    const backend = await openSqliteBackend(workshop, { create: true })
    await store.copyTo(backend).finally(() => backend.close())
    if (existsSync(`${copy}-wal`)) throw new Error('its write-ahead log could not be folded in')
    await syncToDisk(copy)
    await (overwrite ? rename(copy, target) : nameUnlessTaken(copy, target))
    await syncToDisk(dirname(target))
    return (await stat(target)).size
  } catch (error) {
    const { message } = reportOf(error)
    if (error instanceof WatershedError && !message.includes(workshop)) throw error
    // The user knows the copy only as the backup, so of SQLite's explanations only its own words are kept.
    const cause = error instanceof WatershedError ? (/\(([^()]*)\)\. [^()]*$/.exec(message)?.[1] ?? message) : message
    throw new WatershedError(
      `The backup "${target}" could not be written (${cause}). Check that you may write its folder, and that its disk has room.`,
    )
  } finally {
    await rm(workshop, { recursive: true, force: true }).catch(() => {})
  }
}

async function checkTarget(location: string, target: string, overwrite: boolean): Promise<void> {
  const beside = kindOf(location) === 'folder' && (await realpath(dirname(target))) === (await realpath(location))
  if ((beside && basename(target).startsWith(DATABASE_NAME)) || existsSync(`${target}-wal`)) {
    throw new UsageError(`"${target}" belongs to a store. Give the backup another name.`)
  }
  const found = statSync(target, { throwIfNoEntry: false })
  if (found && !found.isFile()) throw new UsageError(`"${target}" is not a file. Give the name of a file to write.`)
  if (found && !overwrite) throw taken(target)
}

/** A link, unlike a rename, fails if the name was taken meanwhile. Not every file system has links. */
async function nameUnlessTaken(copy: string, target: string): Promise<void> {
  try {
    await link(copy, target)
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST' || existsSync(target)) throw taken(target)
    await rename(copy, target)
  }
}

function taken(target: string): UsageError {
  return new UsageError(`The file "${target}" exists. Give another name, or replace it with --overwrite.`)
}
