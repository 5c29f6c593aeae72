import { crc32 } from 'node:zlib'
import { changedError, checksumBefore, type FileCheckpoint, ownsTail, type Target } from './checkpoint.js'
import type { LockedFile } from './locked-file.js'

/** Bounds a checkpoint, which holds the piece that is about to be written. */
const PIECE_BYTES_MAX = 2 * 1024 * 1024

export type Declare = (checkpoint: FileCheckpoint) => Promise<void>

/** Durably puts `body` and then `ending` after the committed bytes. Each piece is declared before it is written. */
export async function writeDeclared(
  target: Target,
  file: LockedFile,
  from: FileCheckpoint,
  body: Uint8Array,
  ending: Uint8Array,
  declare: Declare,
): Promise<FileCheckpoint> {
  const expectSize = (size: number) => {
    if (!file.isAtPath) throw changedError(target, 'was removed or replaced while the sink was writing it')
    if (file.size !== size) throw changedError(target, 'was changed by another program while the sink was writing it')
  }
  const expectCommitted = () => {
    expectSize(from.bytes + from.ending.length)
    if (checksumBefore(file.descriptor, from.bytes) !== from.checksum || !ownsTail(file.descriptor, file.size, from)) {
      throw changedError(target, 'has changed since it was written')
    }
  }
  // Before declaring too: a declared write would cast doubt on bytes that are plainly someone else's.
  expectCommitted()
  const all = Buffer.concat([body, ending])
  for (let done = 0, checksum = 0; done < all.length; ) {
    const piece = new Uint8Array(all.subarray(done, done + PIECE_BYTES_MAX))
    await declare({ ...from, declared: { bytes: done, checksum, piece } })
    if (done === 0) expectCommitted()
    if (done === 0 && from.ending.length > 0) file.truncate(from.bytes)
    expectSize(from.bytes + done)
    file.append(piece)
    file.sync()
    done += piece.length
    checksum = crc32(piece, checksum)
    expectSize(from.bytes + done)
  }
  const bytes = from.bytes + body.length
  return { ...from, bytes, checksum: checksumBefore(file.descriptor, bytes), ending }
}

/** Cuts a declared write that was never committed. It can itself be interrupted and run again. */
export function undoDeclared(file: LockedFile, { declared, ...committed }: FileCheckpoint): FileCheckpoint {
  if (declared !== undefined) {
    file.truncate(committed.bytes)
    file.append(committed.ending)
    file.sync()
  }
  return committed
}
