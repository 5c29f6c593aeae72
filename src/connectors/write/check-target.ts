import { accessSync, closeSync, constants, openSync, type Stats } from 'node:fs'
import { dirname } from 'node:path'
import { UsageError } from '../../model/errors.js'
import { statOf } from '../read/find-files.js'
import { changedError, checksumBefore, type FileCheckpoint, ownsTail, type Target } from './checkpoint.js'

/**
 * Refuses a file that the sink may not write, and changes nothing. It does not judge bytes past the checkpoint:
 * the version of the sink that is being upgraded may be writing them.
 */
export function checkTarget(target: Target, checkpoint: FileCheckpoint | undefined): void {
  const { name, file, path, format, ifExists, columns } = target
  const writes = `Sink "${name}" writes "${file}"`
  const stats = checkPath(writes, file, path)

  if (hasWritten(checkpoint)) {
    if (checkpoint.format !== format) throw changedError(target, `was begun as ${checkpoint.format}, not ${format}`)
    const header = checkpoint.shape.header?.columns
    if (header && columns?.some((column) => !header.includes(column))) {
      throw changedError(target, `has the header ${header.join(', ')}, which lacks some of the sink's "columns"`)
    }
    checkCommittedBytes(target, checkpoint, stats?.size)
  } else if (stats !== undefined && stats.size > 0) {
    if (ifExists === 'fail') {
      throw new UsageError(`${writes}, which already exists. Remove it, or set "ifExists" to 'replace' or 'append'.`)
    }
    if (ifExists === 'append' && format === 'json') {
      throw new UsageError(
        `${writes}, which already exists, and cannot append to JSON that it did not write. Use ndjson, or set "ifExists" to 'replace'.`,
      )
    }
  }
}

/** A reset of outputs lets the sink replace its own file, if every byte of it is still the sink's. */
export function afterReset(target: Target, discarded: FileCheckpoint | undefined): Target {
  const size = statOf(target.path)?.size
  if (!hasWritten(discarded) || discarded.adopted || size === undefined || size < discarded.bytes) return target
  const descriptor = openSync(target.path, 'r')
  try {
    const isOwn =
      checksumBefore(descriptor, discarded.bytes) === discarded.checksum && ownsTail(descriptor, size, discarded)
    return isOwn ? { ...target, ifExists: 'replace' } : target
  } finally {
    closeSync(descriptor)
  }
}

/** Until it has, the sink has no claim on the file. */
export function hasWritten(checkpoint: FileCheckpoint | undefined): checkpoint is FileCheckpoint {
  return checkpoint !== undefined && (checkpoint.bytes > 0 || checkpoint.declared !== undefined)
}

function checkCommittedBytes(target: Target, { bytes, checksum }: FileCheckpoint, size: number | undefined): void {
  if (bytes === 0) return
  if (size === undefined) throw changedError(target, 'is gone, or is not the file that the sink has been writing')
  if (size < bytes) throw changedError(target, `has changed: it is shorter than the ${bytes} bytes written to it`)
  const descriptor = openSync(target.path, 'r')
  try {
    if (checksumBefore(descriptor, bytes) !== checksum) throw changedError(target, 'has changed since it was written')
  } finally {
    closeSync(descriptor)
  }
}

/** Refuses a path at which no file can be written. Returns what is there. `writes` begins the sentence. */
export function checkPath(writes: string, file: string, path: string): Stats | undefined {
  const stats = statOf(path)
  if (stats?.isFile() === false || /[\\/]$/.test(file)) {
    throw new UsageError(`${writes}, which is a folder or a device. Give the path of a file.`)
  }
  checkWritable(writes, path)
  return stats
}

export function checkWritable(writes: string, path: string): void {
  let nearest = path
  while (statOf(nearest) === undefined && nearest !== dirname(nearest)) nearest = dirname(nearest)
  if (nearest !== path && !statOf(nearest)?.isDirectory()) {
    throw new UsageError(`${writes}, but "${nearest}" is not a folder. Choose another path.`)
  }
  try {
    accessSync(nearest, constants.W_OK)
  } catch {
    throw new UsageError(`${writes}, but is not allowed to change "${nearest}". Check its permissions.`)
  }
}
