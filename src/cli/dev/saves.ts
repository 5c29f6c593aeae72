import { once } from 'node:events'
import { basename } from 'node:path'
import { type FSWatcher, watch } from 'chokidar'
import { reportOf } from '../../model/errors.js'
import { say } from '../output.js'
import { isOutOfBounds } from './module-files.js'

/** "Save all" writes its files within this of one another. */
const QUIET_MS = 25
const CODE = /\.(?:[cm]?[jt]s|[jt]sx)$/

/** A change to one of these may change what any import leads to. */
export function isSetting(path: string): boolean {
  return /^(?:package(?:-lock)?|[jt]sconfig.*)\.json$/.test(basename(path))
}

/** Gathers the files of the working folder that have been written or deleted. At first, that is all of them. */
export class Saves {
  private paths = new Set<string>()
  private readonly imported = new Set<string>()
  private readonly folder: FSWatcher
  /** Of imported files that lie elsewhere, or are not code. */
  private readonly others = watch([], { ignoreInitial: true })
  private timer: NodeJS.Timeout | undefined
  readonly ready: Promise<unknown>

  constructor(
    storeFolder: string,
    private readonly onSaved: () => void,
  ) {
    this.folder = watch(process.cwd(), {
      ignorePermissionErrors: true,
      followSymlinks: false,
      ignored: (path, stats) =>
        (path === storeFolder && path !== process.cwd()) ||
        isOutOfBounds(path) ||
        (stats?.isFile() === true && !CODE.test(path) && !path.endsWith('.json')),
    })
    // A sink may write JSON all the time. A new file may be the import that was missing.
    this.folder.on('all', (event, path) => (event === 'add' || isWatched(path)) && this.note(path))
    this.others.on('all', (_, path) => this.note(path))
    for (const watcher of [this.folder, this.others])
      watcher.on('error', (error) => say(`warning: Some saves may go unnoticed. ${reportOf(error).message}`))
    this.ready = once(this.folder, 'ready').catch(() => {})
  }

  get waiting(): boolean {
    return this.paths.size > 0
  }

  take(): Set<string> {
    const { paths } = this
    this.paths = new Set()
    return paths
  }

  follow(imports: Iterable<string>): void {
    for (const path of imports) {
      if (isWatched(path) || this.imported.has(path)) continue
      this.imported.add(path)
      this.others.add(path)
    }
  }

  async close(): Promise<void> {
    clearTimeout(this.timer)
    await Promise.all([this.folder.close(), this.others.close()])
  }

  private note(path: string): void {
    this.paths.add(path)
    clearTimeout(this.timer)
    this.timer = setTimeout(this.onSaved, QUIET_MS)
  }
}

function isWatched(path: string): boolean {
  return !isOutOfBounds(path) && (CODE.test(path) || isSetting(path))
}
