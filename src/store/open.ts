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
  switch (kindOf(location)) {
    case 'folder':
      return (await import('./sqlite/backend.js')).openSqliteBackend(location, { create })
    case 'postgres':
      return (await import('./postgres/backend.js')).openPostgresBackend(location.trim(), { create })
    case 'mongodb':
      return (await import('./mongodb/backend.js')).openMongoBackend(location.trim(), { create })
  }
}
