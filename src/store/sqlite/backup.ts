import { randomBytes } from 'node:crypto'
import { existsSync, statSync } from 'node:fs'
import { link, mkdir, realpath, rename, rm, stat, writeFile } from 'node:fs/promises'
import { basename, dirname } from 'node:path'
import { reportOf, UsageError, WatershedError } from '../../model/errors.js'
import { syncToDisk } from './durable.js'
import { DATABASE_NAME } from './folder.js'
import { ThreadLink } from './thread-link.js'

/** The copy gets its name only once it is whole and on disk. Resolves to its size. */
export async function backUp(database: string, target: string, overwrite: boolean): Promise<number> {
  const partial = `${target}.${randomBytes(4).toString('hex')}.partial`
  try {
    await mkdir(dirname(target), { recursive: true })
    await checkTarget(database, target, overwrite)
    await writeFile(partial, '', { flag: 'wx', mode: 0o600 })
    await ThreadLink.during(database, (thread) => thread.call('copyTo', [partial]))
    await syncToDisk(partial)
    await (overwrite ? rename(partial, target) : nameUnlessTaken(partial, target))
    await syncToDisk(dirname(target))
    return (await stat(target)).size
  } catch (error) {
    if (error instanceof UsageError) throw error
    throw new WatershedError(
      `The backup "${target}" could not be written (${reportOf(error).message}). Check that you may write its folder, and that its disk has room.`,
    )
  } finally {
    for (const file of [partial, `${partial}-journal`]) await rm(file, { force: true }).catch(() => {})
  }
}

async function checkTarget(database: string, target: string, overwrite: boolean): Promise<void> {
  const beside = (await realpath(dirname(target))) === (await realpath(dirname(database)))
  if ((beside && basename(target).startsWith(DATABASE_NAME)) || existsSync(`${target}-wal`)) {
    throw new UsageError(`"${target}" belongs to a store. Give the backup another name.`)
  }
  const found = statSync(target, { throwIfNoEntry: false })
  if (found && !found.isFile()) throw new UsageError(`"${target}" is not a file. Give the name of a file to write.`)
  if (found && !overwrite) throw taken(target)
}

/** A link, unlike a rename, fails if the name was taken meanwhile. Not every file system has links. */
async function nameUnlessTaken(partial: string, target: string): Promise<void> {
  try {
    await link(partial, target)
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST' || existsSync(target)) throw taken(target)
    await rename(partial, target)
  }
}

function taken(target: string): UsageError {
  return new UsageError(`The file "${target}" exists. Give another name, or replace it with --overwrite.`)
}
