import { type BigIntStats, closeSync, fstatSync, openSync } from 'node:fs'

/** A file as one look at its folder found it. */
export interface SeenFile {
  /** Device and inode, which a later file may be given again. */
  id: string
  born: string
  /** Absolute, with links resolved. For a file that is only held open, where it last was. */
  path: string
  /** What messages and origins call it. */
  name: string
  /** The source's `path` matches it. */
  isMatched: boolean
  isDeleted: boolean
  size: number
  modifiedAt: number
  stamp: string
}

/** A file was moved or rewritten while it was being looked at. The next look sorts that out. */
export class Changed extends Error {}

export function seenFile(stats: BigIntStats, place: Pick<SeenFile, 'path' | 'name' | 'isMatched'>): SeenFile {
  return {
    ...place,
    id: `${stats.dev}:${stats.ino}`,
    born: String(stats.birthtimeNs),
    isDeleted: stats.nlink === 0n,
    size: Number(stats.size),
    modifiedAt: Number(stats.mtimeNs / 1000n) / 1000,
    stamp: `${stats.size}:${stats.mtimeNs}`,
  }
}

export function isAbsence(error: unknown): boolean {
  return ['ENOENT', 'ENOTDIR', 'ESTALE'].includes((error as NodeJS.ErrnoException).code ?? '')
}

/** Files that are kept open, so that they can be read to their end wherever they go. */
export class OpenFiles {
  readonly #held = new Map<string, { descriptor: number; file: SeenFile }>()

  /** Closes all others. */
  holdOnly(files: readonly SeenFile[]): void {
    const wanted = new Set(files.map(({ id }) => id))
    for (const [id, { descriptor }] of this.#held) {
      if (wanted.has(id)) continue
      closeSync(descriptor)
      this.#held.delete(id)
    }
    this.hold(files)
  }

  hold(files: readonly SeenFile[]): void {
    for (const file of files) {
      const descriptor = this.#held.get(file.id)?.descriptor ?? open(file)
      if (descriptor !== undefined) this.#held.set(file.id, { descriptor, file })
    }
  }

  /** How a held file is now. */
  look(id: string): SeenFile | undefined {
    const held = this.#held.get(id)
    if (held === undefined) return undefined
    const { path, name } = held.file
    try {
      return seenFile(fstatSync(held.descriptor, { bigint: true }), { path, name, isMatched: false })
    } catch (error) {
      if (isAbsence(error)) return undefined
      throw error
    }
  }

  use<Result>(file: SeenFile, work: (descriptor: number) => Result): Result {
    const held = this.#held.get(file.id)
    if (held !== undefined) return work(held.descriptor)
    const descriptor = open(file)
    if (descriptor === undefined) throw new Changed()
    try {
      return work(descriptor)
    } finally {
      closeSync(descriptor)
    }
  }
}

function open(file: SeenFile): number | undefined {
  let descriptor: number
  try {
    descriptor = openSync(file.path, 'r')
  } catch (error) {
    if (isAbsence(error)) return undefined
    throw error
  }
  if (seenFile(fstatSync(descriptor, { bigint: true }), file).id === file.id) return descriptor
  closeSync(descriptor)
  return undefined
}
