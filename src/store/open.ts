import { UsageError } from '../model/errors.js'
import type { Backend } from './backend.js'
import { LedgerStore } from './ledger/ledger-store.js'
import { kindOf } from './location.js'
import type { Store } from './store.js'

/** Opens the store in a folder or at a URL, and makes it first unless `create` is false. */
export async function openStore(location: string, options: { create?: boolean } = {}): Promise<Store> {
  return new LedgerStore(await openBackend(location, options))
}

/** Each driver is loaded only when it is used. */
export async function openBackend(location: string, { create = true }: { create?: boolean } = {}): Promise<Backend> {
  if (typeof location !== 'string' || location.trim() === '' || location.includes('\0')) {
    throw new UsageError('The location of a store must be a folder, such as ".watershed", or the URL of a database.')
  }
  switch (kindOf(location)) {
    case 'folder':
      return (await import('./sqlite/backend.js')).openSqliteBackend(location, { create })
    case 'postgres':
      return (await import('./postgres/backend.js')).openPostgresBackend(location.trim(), { create })
    case 'mongodb':
      return (await import('./mongodb/backend.js')).openMongoBackend(location.trim(), { create })
  }
}
