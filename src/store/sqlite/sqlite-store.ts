import { resolve } from 'node:path'
import type { Store } from '../store.js'
import { backUp } from './backup.js'
import { prepareFolder } from './folder.js'
import type { ArgumentsOf, Operation, ResultOf } from './protocol.js'
import { ThreadLink } from './thread-link.js'
import { tuning } from './tuning.js'
import { Watchers } from './watchers.js'

export interface SqliteOptions {
  create: boolean
  /** How long a call waits for another process's lock before it fails. */
  busyMsMax?: number
}

export async function openSqliteStore(folder: string, options: SqliteOptions): Promise<Store> {
  const file = prepareFolder(resolve(folder), options.create)
  const watchers = new Watchers()
  const link = new ThreadLink(file, options.busyMsMax ?? tuning.busyMsMax, () => watchers.notify({ outside: true }))
  try {
    await link.opened
  } catch (error) {
    await link.close()
    throw error
  }

  function quiet<Name extends Operation>(operation: Name) {
    return (...args: ArgumentsOf<Name>): Promise<ResultOf<Name>> => link.call(operation, args)
  }

  function watched<Name extends Operation>(operation: Name) {
    return async (...args: ArgumentsOf<Name>): Promise<ResultOf<Name>> => {
      const result = await link.call(operation, args)
      if (result !== false) watchers.notify({ outside: false })
      return result
    }
  }

  return {
    view: quiet('view'),
    changeCatalog: watched('changeCatalog'),
    code: quiet('code'),
    read: quiet('read'),
    locate: quiet('locate'),
    stage: quiet('stage'),
    write: watched('write'),
    end: watched('end'),
    idle: watched('idle'),
    trim: quiet('trim'),
    tidy: quiet('tidy'),
    async backup(target, { overwrite }) {
      // So that the calls made before this one are in the copy.
      await link.call('view', [])
      return backUp(file, resolve(target), overwrite)
    },
    claim: quiet('claim'),
    assign: quiet('assign'),
    release: watched('release'),
    loadState: quiet('loadState'),
    loadLocal: quiet('loadLocal'),
    commit: watched('commit'),
    heartbeat: quiet('heartbeat'),
    requestStop: watched('requestStop'),
    leave: watched('leave'),
    watch(listener) {
      const remove = watchers.add(listener)
      link.setWatching(true)
      return () => {
        remove()
        link.setWatching(watchers.any)
      }
    },
    close() {
      watchers.clear()
      return link.close()
    },
  }
}
