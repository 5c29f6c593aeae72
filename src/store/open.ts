import { UsageError } from '../model/errors.js'
import { openSqliteStore } from './sqlite/sqlite-store.js'
import type { RestorePlan, Store } from './store.js'

// Two letters at least, so that a Windows drive is not taken for a scheme. `jdbc:postgresql://` has two schemes.
const URL_START = /^\s*(?:[a-z][a-z\d+.-]+:)+\/\//i

/** Opens the store in a folder, and makes it first unless `create` is false. */
export async function openStore(location: string, options: { create?: boolean } = {}): Promise<Store> {
  checkLocation(location)
  return openSqliteStore(location, { create: options.create ?? true })
}

/** Makes a store from a file that `Store.backup` wrote. */
export async function restoreStore(file: string, location: string, plan: RestorePlan): Promise<void> {
  checkLocation(location)
  const { restoreSqliteStore } = await import('./sqlite/restore.js')
  return restoreSqliteStore(file, location, plan)
}

function checkLocation(location: string): void {
  if (typeof location !== 'string' || location.trim() === '' || location.includes('\0')) {
    throw new UsageError('The location of a store must be the path of a folder, such as ".watershed".')
  }
  if (URL_START.test(location)) {
    // The URL may hold a password, so no part of it is shown.
    throw new UsageError(
      'The store is given as a URL, but only SQLite stores are supported. Give the path of a folder, such as ".watershed".',
    )
  }
}
