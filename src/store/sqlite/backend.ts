import { resolve } from 'node:path'
import type { Backend } from '../backend.js'
import { prepareFolder } from './folder.js'
import type { Call } from './protocol.js'
import { ThreadLink } from './thread-link.js'
import { tuning } from './tuning.js'

export interface SqliteOptions {
  create: boolean
  /** How long a call waits for another process's lock before it fails. */
  busyMsMax?: number
}

export async function openSqliteBackend(folder: string, options: SqliteOptions): Promise<Backend> {
  const file = prepareFolder(resolve(folder), options.create)
  // Wrapped, so that one function may be registered twice.
  const watchers = new Set<{ listener: (revision: number) => void }>()
  const tell = (revision: number): void => {
    for (const { listener } of watchers) listener(revision)
  }
  const link = new ThreadLink(file, options.busyMsMax ?? tuning.busyMsMax, tell)
  try {
    await link.opened
  } catch (error) {
    await link.close()
    throw error
  }

  return {
    ...operationsThrough((operation, args) => link.call(operation, args)),
    async commit(commit) {
      const landed = await link.call('commit', [commit])
      if (landed) tell(commit.revision)
      return landed
    },
    watch(listener) {
      const watcher = { listener }
      watchers.add(watcher)
      link.setWatching(true)
      return () => {
        watchers.delete(watcher)
        link.setWatching(watchers.size > 0)
      }
    },
    close() {
      watchers.clear()
      return link.close()
    },
  }
}

/** The part of a backend that `perform` answers, wherever that runs. */
export function operationsThrough(call: Call): Omit<Backend, 'watch' | 'close'> {
  return {
    remote: false,
    inlineBytesMax: Number.POSITIVE_INFINITY,
    look: (...args) => call('look', args),
    commit: (...args) => call('commit', args),
    list: (...args) => call('list', args),
    read: (...args) => call('read', args),
    drop: (...args) => call('drop', args),
    upload: (...args) => call('upload', args),
    looseOwners: () => call('looseOwners', []),
    dropLoose: (...args) => call('dropLoose', args),
    renew: (...args) => call('renew', args),
    leases: () => call('leases', []),
    dropLeases: (...args) => call('dropLeases', args),
    tidy: () => call('tidy', []),
  }
}
