import { accessSync, constants, readdirSync, realpathSync, statSync } from 'node:fs'
import { dirname, isAbsolute, join, relative, resolve } from 'node:path'
import { matchingNames } from '../read/find-files.js'
import { originOf } from './names.js'
import { isAbsence, type SeenFile, seenFile } from './seen-file.js'

/** One look at the files that a pattern matches, and at those beside them. */
export class Listing {
  /** By id, so a file with two names is here once: the matched, the known, and the rotations of both. */
  readonly files = new Map<string, SeenFile>()
  readonly #folders = new Map<string, string[]>()
  readonly #neighbours = new Map<string, SeenFile[]>()
  readonly #origins = new Set<string>()

  constructor(
    private readonly pattern: string,
    private readonly directory: string,
    private readonly warn: (message: string) => void,
  ) {}

  async fill(knownPaths: readonly string[]): Promise<this> {
    for (const name of await matchingNames(this.pattern, this.directory)) {
      this.#add(this.#look(resolve(this.directory, name), name))
    }
    const matched = new Set([...this.files.values()].map(({ path }) => path))
    for (const path of [...matched, ...knownPaths]) this.#origins.add(originOf(path))
    this.#origins.add(resolve(this.directory, this.pattern))
    for (const path of new Set([...knownPaths, ...this.#rotations()]))
      if (!matched.has(path)) this.#add(this.#look(path))
    return this
  }

  /** Whether every rotation is still as listed. A listing made in the middle of renames may have missed a file. */
  isSteady(): boolean {
    this.#folders.clear()
    const listed = [...this.files.values()].filter(({ path }) => this.isRotation(path))
    const now = this.#rotations().flatMap((path) => this.#look(path) ?? [])
    return now.length >= listed.length && now.every(({ id, path }) => this.files.get(id)?.path === path)
  }

  /** It has the name of a followed file, with a number or a date after it. */
  isRotation(path: string): boolean {
    const origin = originOf(path)
    return origin !== path && this.#origins.has(origin)
  }

  /** Every file in the folder of `path`, the last modified first. */
  beside(path: string): SeenFile[] {
    const folder = dirname(path)
    if (!this.#neighbours.has(folder)) {
      const files = this.#pathsIn(folder).flatMap((each) => this.#look(each) ?? [])
      // One that was listed stays, though it has gone since: it would otherwise be taken for a new file.
      const asListed = [...this.files.values()].filter((file) => dirname(file.path) === folder)
      asListed.push(...files.filter(({ id }) => !this.files.has(id)))
      this.#neighbours.set(
        folder,
        asListed.sort((a, b) => b.modifiedAt - a.modifiedAt),
      )
    }
    return this.#neighbours.get(folder)!
  }

  #rotations(): string[] {
    const folders = new Set([...this.#origins].map(dirname))
    return [...folders].flatMap((folder) => this.#pathsIn(folder)).filter((path) => this.isRotation(path))
  }

  #add(file: SeenFile | undefined): void {
    if (file !== undefined && !this.files.has(file.id)) this.files.set(file.id, file)
  }

  #look(given: string, matchedAs?: string): SeenFile | undefined {
    try {
      const path = realpathSync.native(given)
      const stats = statSync(path, { bigint: true })
      accessSync(path, constants.R_OK)
      const name = matchedAs ?? (isAbsolute(this.pattern) ? given : relative(this.directory, given))
      if (stats.isFile()) return seenFile(stats, { path, name, isMatched: matchedAs !== undefined })
      if (matchedAs !== undefined) this.warn(`"${matchedAs}" is not a regular file, so it is not read.`)
    } catch (error) {
      if (matchedAs !== undefined && !isAbsence(error)) {
        this.warn(`"${matchedAs}" cannot be read, and is waited for: ${(error as Error).message}.`)
      }
    }
    return undefined
  }

  #pathsIn(folder: string): string[] {
    try {
      if (!this.#folders.has(folder))
        this.#folders.set(
          folder,
          readdirSync(folder).map((name) => join(folder, name)),
        )
    } catch (error) {
      // A folder may let its files be read, and not be listed.
      if (!isAbsence(error) && (error as NodeJS.ErrnoException).code !== 'EACCES') throw error
    }
    return this.#folders.get(folder) ?? []
  }
}
