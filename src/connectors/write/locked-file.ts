import {
  closeSync,
  constants,
  fstatSync,
  fsyncSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  readSync,
  statSync,
  writeSync,
} from 'node:fs'
import { dirname } from 'node:path'

const IS_WINDOWS = process.platform === 'win32'
// In append mode a write cannot land on bytes that someone else has just added. Windows cannot truncate in it.
const FLAGS = constants.O_RDWR | constants.O_CREAT | (IS_WINDOWS ? 0 : constants.O_APPEND)
/** A lock on Windows also keeps readers out, so it is put where no data will be. */
const LOCK_RANGE = IS_WINDOWS ? [2 ** 52, 1] : []

/** A file held under a lock that the operating system frees when the thread or process ends, however it ends. */
export class LockedFile {
  #isClosed = false

  private constructor(
    readonly path: string,
    readonly descriptor: number,
  ) {}

  /** Makes the file and its folders if they are missing. Undefined if another writer holds it. */
  static async open(path: string): Promise<LockedFile | undefined> {
    const { tryLock } = await import('fs-native-extensions')
    const firstMade = mkdirSync(dirname(path), { recursive: true })
    const file = new LockedFile(path, openSync(path, FLAGS))
    let isHeld = false
    try {
      if (file.size === 0) syncFolders(dirname(path), dirname(firstMade ?? path))
      isHeld = tryLock(file.descriptor, ...LOCK_RANGE)
      return isHeld ? file : undefined
    } finally {
      if (!isHeld) file.close()
    }
  }

  get size(): number {
    return fstatSync(this.descriptor).size
  }

  /** False once the file has been removed, renamed or replaced. */
  get isAtPath(): boolean {
    const named = statSync(this.path, { bigint: true, throwIfNoEntry: false })
    const held = fstatSync(this.descriptor, { bigint: true })
    return named?.ino === held.ino && named.dev === held.dev
  }

  append(bytes: Uint8Array): void {
    for (let done = 0; done < bytes.length; ) {
      done += writeSync(this.descriptor, bytes, done, bytes.length - done, this.size)
    }
  }

  truncate(size: number): void {
    ftruncateSync(this.descriptor, size)
  }

  sync(): void {
    fsyncSync(this.descriptor)
  }

  close(): void {
    if (!this.#isClosed) closeSync(this.descriptor)
    this.#isClosed = true
  }
}

/** Shorter than `length` if the file ends first. */
export function readRange(descriptor: number, offset: number, length: number): Buffer {
  const bytes = Buffer.allocUnsafe(length)
  let done = 0
  while (done < length) {
    const count = readSync(descriptor, bytes, done, length - done, offset + done)
    if (count === 0) break
    done += count
  }
  return bytes.subarray(0, done)
}

/** A new name is durable only once the folder that holds it is. */
export function syncFolders(innermost: string, outermost: string): void {
  if (IS_WINDOWS) return
  for (let folder = innermost; ; folder = dirname(folder)) {
    const descriptor = openSync(folder, 'r')
    try {
      fsyncSync(descriptor)
    } finally {
      closeSync(descriptor)
    }
    if (folder === outermost || folder === dirname(folder)) return
  }
}
