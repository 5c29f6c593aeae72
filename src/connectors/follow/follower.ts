import { realpathSync } from 'node:fs'
import { relative } from 'node:path'
import type { ReadContext, SourceYield } from '../../define/source.js'
import { UsageError } from '../../model/errors.js'
import type { AnyRecord } from '../../records/record.js'
import type { Format } from '../format.js'
import type { Input } from '../read/input.js'
import type { ReadFileOptions } from '../read/options.js'
import { type FilePosition, optionsText } from '../read/position.js'
import { Listing } from './listing.js'
import { type FollowPosition, type Memory, memoryOf, Positions } from './marks.js'
import { followedFormatOf } from './names.js'
import { type Followed, Pairing } from './pairing.js'
import { readOn } from './read-on.js'
import { OpenFiles, type SeenFile } from './seen-file.js'
import { firstMemory } from './start.js'
import { Texts } from './texts.js'

/** How long a rotated file must be still before its writer is taken to have left it. */
const FINAL_MS = 5000
const OPEN_LINE_WARNING_MS = 60_000
const HELD_MAX = 64
const LISTINGS_MAX = 4
const ROTATED_KEPT_MIN = 8
const WARNINGS_KEPT_MAX = 1000

export type FollowContext = ReadContext<FilePosition | FollowPosition>
export type FollowYield = SourceYield<AnyRecord, FollowPosition>

/** Reads what is new in the files that match a pattern, each time that it is asked to look. */
export class Follower {
  /** How long the last look took to find the files, apart from reading them. */
  searchMs = 0
  readonly #directory: string
  readonly #openFiles = new OpenFiles()
  readonly #texts: Texts
  readonly #warned = new Set<string>()
  #memory: Memory | undefined
  #stillSince = new Map<string, { state: string; time: number }>()
  #yielded = ''

  constructor(
    private readonly owner: string,
    private readonly pattern: string,
    private readonly options: ReadFileOptions,
    private readonly context: FollowContext,
  ) {
    const { position, directory, signal } = context
    this.#directory = realpathSync.native(directory)
    this.#texts = new Texts(this.#openFiles, signal)
    if (position !== undefined && 'marks' in position) this.#memory = memoryOf(position, this.#directory)
  }

  /** Throws `Changed` if the files moved under it; what it has yielded by then holds. */
  async *look(): AsyncGenerator<FollowYield> {
    const startedAt = performance.now()
    const { listing, isSteady } = await this.#list()
    const followed = await this.#pair(listing)
    const positions = this.#positions()
    this.searchMs = performance.now() - startedAt
    if (followed.length === 0 && this.#yielded === '') this.context.log.info(`Waiting for "${this.pattern}" to appear.`)
    for (const each of followed) {
      const { file, mark } = each
      const isFinal = this.#isFinal(each)
      if (mark.stamp === file.stamp && !mark.atEnd && !isFinal && this.#stillMs(file) > OPEN_LINE_WARNING_MS) {
        this.#warnOnce(
          `Line ${mark.place.line} of "${file.name}" is waited for: it has no line break, or is not yet a whole row.`,
        )
      }
      if (mark.stamp === file.stamp && (mark.atEnd || !isFinal)) continue
      for await (const { list, lines, dead } of readOn(each, this.#texts, isFinal, (unread) =>
        this.#tableOf(each, unread),
      )) {
        yield {
          records: list,
          dead,
          origins: { source: file.name, lines },
          position: positions.of(this.#memory!, mark),
        }
      }
    }
    if (isSteady) this.#retire(followed)
    const { marks, lost, horizon } = this.#memory!
    const outline = JSON.stringify([horizon, lost.length, marks.map(({ id, path, copies }) => [id, path, copies])])
    if (outline !== this.#yielded) yield { records: [], position: this.#positions().of(this.#memory!) }
    this.#yielded = outline
  }

  close(): void {
    this.#openFiles.holdOnly([])
  }

  /** Opens the latest files at once, so that a rotation cannot take them away while they are compared. */
  async #list(): Promise<{ listing: Listing; isSteady: boolean }> {
    const knownPaths = this.#memory?.marks.map(({ path }) => path) ?? []
    for (let tries = 1; ; tries++) {
      const listing = await new Listing(this.pattern, this.#directory, this.#warnOnce).fill(knownPaths)
      this.#openFiles.hold(latestOf([...listing.files.values()]))
      const isSteady = listing.isSteady()
      if (isSteady || tries === LISTINGS_MAX) return { listing, isSteady }
    }
  }

  /** The files to read, in order. */
  async #pair(listing: Listing): Promise<Followed[]> {
    const { owner, pattern, options, context } = this
    const texts = this.#texts
    this.#memory ??= await firstMemory(owner, pattern, options, context as ReadContext<FilePosition>, listing, texts)
    const pairing = new Pairing(this.#memory, listing, {
      texts,
      openFiles: this.#openFiles,
      warn: this.#warnOnce,
      formatOf: (file) => this.#formatOf(file),
    })
    const { followed, lost } = await pairing.settle()
    for (const { path, isRotated, atEnd } of pairing.vanished) {
      if (atEnd && (isRotated || this.#yielded !== '')) continue
      context.log.warn(
        `"${relative(this.#directory, path)}" was removed or cut, and has no copy beside it. Any lines that had not been read are lost.`,
      )
    }
    Object.assign(this.#memory, { marks: followed.map(({ mark }) => mark), lost })
    const files = followed.map(({ file }) => file)
    this.#openFiles.holdOnly(latestOf(files))
    texts.forgetAllBut(listing.files)
    this.#noteChanges(files)
    return followed.sort(inReadingOrder)
  }

  #noteChanges(files: readonly SeenFile[]): void {
    const before = this.#stillSince
    this.#stillSince = new Map()
    for (const { id, stamp, isMatched, isDeleted } of files) {
      const state = `${stamp}:${isMatched}:${isDeleted}`
      const known = before.get(id)
      this.#stillSince.set(id, known?.state === state ? known : { state, time: performance.now() })
    }
  }

  #isFinal(followed: Followed): boolean {
    return hasLeft(followed) && this.#stillMs(followed.file) > FINAL_MS
  }

  #stillMs({ id }: SeenFile): number {
    return performance.now() - this.#stillSince.get(id)!.time
  }

  /** Lets go of deleted files, and of all but the last rotated ones, so that the position does not grow. */
  #retire(followed: readonly Followed[]): void {
    const memory = this.#memory!
    const outside = followed.filter(({ file }) => !file.isMatched)
    const surplus = outside.length - Math.max(ROTATED_KEPT_MIN, 2 * (followed.length - outside.length))
    const retired = outside.filter(
      (each, age) => each.mark.atEnd && (age < surplus || (each.file.isDeleted && this.#isFinal(each))),
    )
    for (const { file, mark } of retired) {
      if (!file.isDeleted) memory.horizon = Math.max(memory.horizon, file.modifiedAt)
      else if (mark.place.bytes > 0) memory.lost = [...memory.lost, { ...mark, id: '' }]
    }
    const gone = new Set(retired.map(({ mark }) => mark))
    memory.marks = memory.marks.filter((mark) => !gone.has(mark))
  }

  async #tableOf({ mark }: Followed, unread: Input) {
    const { owner, options, context } = this
    const { followedTable } = await import('./tables.js')
    return followedTable(mark, unread, {
      owner,
      options,
      memory: this.#memory!,
      signal: context.signal,
      warn: this.#warnOnce,
    })
  }

  #formatOf({ name }: SeenFile): Format | undefined {
    try {
      return followedFormatOf(this.owner, name, this.options)
    } catch (error) {
      if (!(error instanceof UsageError)) throw error
      this.#warnOnce(`A file is passed over. ${error.message}`)
      return undefined
    }
  }

  #positions(): Positions {
    return new Positions(optionsText(this.options), this.#directory)
  }

  readonly #warnOnce = (message: string): void => {
    if (this.#warned.has(message)) return
    if (this.#warned.size === WARNINGS_KEPT_MAX) this.#warned.clear()
    this.#warned.add(message)
    this.context.log.warn(message)
  }
}

function latestOf(files: readonly SeenFile[]): SeenFile[] {
  return files.toSorted((a, b) => b.modifiedAt - a.modifiedAt).slice(0, HELD_MAX)
}

function hasLeft({ file, mark }: Followed): boolean {
  return mark.isRotated === true || !file.isMatched
}

/** Rotated files, the oldest first; then the others by name. */
function inReadingOrder(a: Followed, b: Followed): number {
  if (hasLeft(a) !== hasLeft(b)) return hasLeft(a) ? -1 : 1
  const byName = a.file.name < b.file.name ? -1 : 1
  return hasLeft(a) ? a.file.modifiedAt - b.file.modifiedAt || -byName : byName
}
