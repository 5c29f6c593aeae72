import { dirname } from 'node:path'
import { UsageError, WatershedError } from '../../model/errors.js'

// SQLite's primary result codes.
const PERM = 3
const BUSY = 5
const READONLY = 8
const IOERR = 10
const CORRUPT = 11
const FULL = 13
const CANTOPEN = 14
const PROTOCOL = 15
const NOTADB = 26

/** The driver leaves the code off some errors, those of `all` among them. These are SQLite's words for each. */
const CODES_BY_WORDS: readonly [words: string, code: number][] = [
  ['access permission denied', PERM],
  ['database is locked', BUSY],
  ['attempt to write a readonly database', READONLY],
  ['disk I/O error', IOERR],
  ['database disk image is malformed', CORRUPT],
  ['database or disk is full', FULL],
  ['unable to open database file', CANTOPEN],
  ['locking protocol', PROTOCOL],
  ['file is not a database', NOTADB],
]

function resultCodeOf(error: unknown): number | undefined {
  if (!(error instanceof Error) || error instanceof WatershedError) return undefined
  if ('errcode' in error && typeof error.errcode === 'number') return error.errcode & 0xff
  return CODES_BY_WORDS.find(([words]) => error.message.includes(words))?.[1]
}

export function isBusy(error: unknown): boolean {
  const code = resultCodeOf(error)
  return code === BUSY || code === PROTOCOL
}

export function isDamage(error: unknown): boolean {
  return resultCodeOf(error) === CORRUPT
}

/** A quota or a limit on file size shows as an I/O error. */
export function mayLackRoom(error: unknown): boolean {
  const code = resultCodeOf(error)
  return code === FULL || code === IOERR
}

export function notAStore(file: string): UsageError {
  return new UsageError(`The file "${file}" is not a Watershed store. Move it away, or give another folder.`)
}

/** An error of SQLite's as one that a user can act on. Any other is returned as it is. */
export function explain(error: unknown, file: string): unknown {
  const code = resultCodeOf(error)
  if (code === undefined) return error
  if (code === NOTADB) return notAStore(file)
  const [fact, remedy] = diagnose(code)
  return new WatershedError(`The store "${dirname(file)}" ${fact} (${(error as Error).message}). ${remedy}`)
}

function diagnose(code: number): [fact: string, remedy: string] {
  switch (code) {
    case BUSY:
    case PROTOCOL:
      return ['stayed locked by another process for too long', 'Resume or end the process that holds it.']
    case FULL:
      return ['has no room on its disk', 'Free some space; nothing that was committed is lost.']
    case IOERR:
      return ['could not read or write its disk', 'Check the disk, its free space and any quota or file size limit.']
    case CORRUPT:
      return ['is damaged', 'Restore it from a backup.']
    case PERM:
    case READONLY:
    case CANTOPEN:
      return ['cannot be opened for writing', 'Check that you may write the folder and its files.']
    default:
      return ['refused a call', 'The call changed nothing.']
  }
}
