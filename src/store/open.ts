import { systemClock } from '../model/clock.js'
import type { Backend } from './backend.js'
import { LedgerStore } from './ledger/ledger-store.js'
import type { Outliner } from './ledger/staging.js'
import { kindOf } from './location.js'
import type { Store } from './store.js'

interface StoreOptions {
  create?: boolean
  /** Asked for the outline of each batch that is written. */
  outlineOf?: Outliner
}

/** Opens the store in a folder or at a URL, and makes it first unless `create` is false. */
export async function openStore(location: string, options: StoreOptions = {}): Promise<Store> {
  return new LedgerStore(await openBackend(location, options), systemClock, options.outlineOf)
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
