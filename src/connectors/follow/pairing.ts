import { machineNow } from '../../model/clock.js'
import { type Format, isGzip } from '../format.js'
import { edgesIfSame, edgesOf, type Fingerprint, fingerprintOf } from './fingerprint.js'
import type { Listing } from './listing.js'
import { firstMark, type Mark, type Memory } from './marks.js'
import { mayBeCopyOf, originOf } from './names.js'
import { Changed, type OpenFiles, type SeenFile } from './seen-file.js'
import type { Texts } from './texts.js'

const LOST_MAX = 16
const UNFINISHED_MS = 60_000

export interface Followed {
  file: SeenFile
  mark: Mark
}

export interface Surroundings {
  texts: Texts
  openFiles: OpenFiles
  /** Undefined for a file that cannot be followed. */
  formatOf(file: SeenFile): Format | undefined
  warn(message: string): void
}

const versionOf = ({ id, stamp }: SeenFile): string => `${id}:${stamp}`

/**
 * Works out, for one listing, where each marked file has gone and which files are new. Inodes and names only suggest a
 * pair; the fingerprint decides. It leaves the memory as it is, so a look that ends in `Changed` can be dropped.
 */
export class Pairing {
  readonly #pairs = new Map<string, Followed>()
  #lost: Mark[]
  #hasNewFile = false
  /** Marks whose file vanished or was cut since the last look, with no copy to go on in. */
  readonly vanished: Mark[] = []

  constructor(
    private readonly memory: Memory,
    private readonly listing: Listing,
    private readonly surroundings: Surroundings,
  ) {
    this.#lost = [...memory.lost]
  }

  async settle(): Promise<{ followed: Followed[]; lost: Mark[] }> {
    const moved: Mark[] = []
    for (const mark of this.memory.marks) if (!(await this.#pair(mark, [this.#sameInode(mark)]))) moved.push(mark)
    for (const mark of moved) await this.#relocate(mark)
    const unknown = [...this.listing.files.values()].filter((file) => !this.#pairs.has(file.id) && this.#isWanted(file))
    // An original's name is shorter than its copy's, and it must have its mark first.
    for (const file of unknown.sort((a, b) => a.path.length - b.path.length)) await this.#admit(file)
    // All are kept while nothing new comes, so that a volume which is away for a while returns to its marks.
    return { followed: [...this.#pairs.values()], lost: this.#hasNewFile ? this.#lost.slice(-LOST_MAX) : this.#lost }
  }

  #sameInode({ id, path }: Mark): SeenFile | undefined {
    const listed = this.listing.files.get(id) ?? this.listing.beside(path).find((file) => file.id === id)
    if (listed !== undefined) return listed
    const held = this.surroundings.openFiles.look(id)
    return held?.isDeleted ? undefined : held
  }

  /** Its text may go on in a file that replaced it, in a copy, or in the deleted file itself. */
  async #relocate(mark: Mark): Promise<void> {
    const beside = mark.place.bytes === 0 ? [] : this.listing.beside(mark.path)
    const copies = beside.filter((file) => mayBeCopyOf(file.path, mark.path))
    // Of a file that is being packed, the packed one is the copy.
    copies.sort((a, b) => Number(isGzip(a.path)) - Number(isGzip(b.path)))
    const successor = beside.find((file) => file.path === mark.path)
    if (!(await this.#pair(mark, [...copies, successor, this.surroundings.openFiles.look(mark.id)]))) {
      this.vanished.push(mark)
      // A file that was cut keeps its inode, and may come to hold the same text again.
      if (mark.place.bytes > 0) this.#lost.push(successor?.id === mark.id ? { ...mark, id: '' } : mark)
    }
    // Lines that were written between a copy and the truncation have been read, but are not in the copy.
    for (const copy of copies) {
      if (this.#pairs.has(copy.id) || !mark.copies?.includes(versionOf(copy))) continue
      const bytes = Math.min((await this.surroundings.texts.size(copy)) ?? 0, mark.place.bytes)
      const fingerprint = fingerprintOf(await edgesOf(this.surroundings.texts, copy, bytes))
      await this.#pair({ ...mark, place: { ...mark.place, bytes }, fingerprint }, [copy])
    }
  }

  async #pair(mark: Mark, candidates: (SeenFile | undefined)[]): Promise<boolean> {
    for (const file of candidates) {
      if (file === undefined || this.#pairs.has(file.id) || !(await this.#continues(mark, file))) continue
      const { id, born, path } = file
      // With nothing read, there is no fingerprint to tell a reused inode by.
      if (mark.place.bytes === 0 && born !== mark.born && path !== mark.path) continue
      const isRotated = mark.isRotated || mayBeCopyOf(path, mark.path)
      const forgotten = id === mark.id ? {} : { stamp: undefined, copies: undefined }
      this.#pairs.set(id, { file, mark: { ...mark, ...forgotten, id, born, path, isRotated } })
      return true
    }
    return false
  }

  async #continues(mark: Mark, file: SeenFile): Promise<boolean> {
    if (file.id === mark.id && file.stamp === mark.stamp) return true
    return (await edgesIfSame(this.surroundings.texts, file, mark.place.bytes, mark.fingerprint)) !== undefined
  }

  /** A rotation that nobody saw being made holds lines that were written under a followed name. */
  #isWanted(file: SeenFile): boolean {
    return file.isMatched || (this.listing.isRotation(file.path) && file.modifiedAt > this.memory.horizon)
  }

  async #admit(file: SeenFile): Promise<void> {
    const { texts, formatOf, warn } = this.surroundings
    const originals = this.#originalsOf(file)
    if (originals.some(({ mark }) => mark.copies?.includes(versionOf(file)))) return
    const size = await texts.size(file)
    if (size === undefined) {
      if (machineNow() - file.modifiedAt > UNFINISHED_MS)
        warn(`"${file.name}" is cut short or damaged, and is read once it is whole.`)
      return
    }
    for (const mark of this.#lost) {
      const isSame = mark.id === file.id && mark.born === file.born
      if (!(isSame || mayBeCopyOf(file.path, mark.path)) || !(await this.#pair(mark, [file]))) continue
      this.#lost = this.#lost.filter((other) => other !== mark)
      return
    }
    if (originals.length > 0) {
      const fingerprint = fingerprintOf(await edgesOf(texts, file, size))
      for (const original of originals) if (await this.#noteIfCopy(file, size, fingerprint, original)) return
    }

    const earlier = this.memory.marks.findLast(({ path }) => path === file.path || path === originOf(file.path))
    const format = earlier?.format ?? formatOf(file)
    if (format === undefined) return
    const isRotated = !file.isMatched || originals.some((original) => original.file.path === originOf(file.path))
    this.#pairs.set(file.id, { file, mark: { ...firstMark(file, format), layout: earlier?.layout, isRotated } })
    this.#hasNewFile = true
  }

  #originalsOf({ path }: SeenFile): Followed[] {
    const originals: Followed[] = []
    for (const pair of this.#pairs.values()) {
      if (pair.file.path.length < path.length && mayBeCopyOf(path, pair.file.path)) originals.push(pair)
    }
    return originals
  }

  async #noteIfCopy(file: SeenFile, size: number, fingerprint: Fingerprint, original: Followed): Promise<boolean> {
    const { texts } = this.surroundings
    const { mark } = original
    if (await edgesIfSame(texts, original.file, size, fingerprint)) {
      const present = (version: string): boolean => {
        const copy = this.listing.files.get(version.split(':', 2).join(':'))
        return copy !== undefined && versionOf(copy) === version
      }
      if (size > 0) mark.copies = [...(mark.copies ?? []).filter(present), versionOf(file)]
      return true
    }
    // They may differ only because the original was cut a moment ago.
    const isIntact =
      isGzip(original.file.path) || (await edgesIfSame(texts, original.file, mark.place.bytes, mark.fingerprint))
    if (!isIntact) throw new Changed()
    return false
  }
}
