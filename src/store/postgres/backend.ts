import type { Backend } from '../backend.js'
import { addressOf } from './address.js'
import { dropLoose, looseOwners, upload } from './blobs.js'
import { Database } from './database.js'
import { drop, list, read } from './items.js'
import { dropLeases, leases, renew } from './leases.js'
import { commit, forgetDeletedRows, look } from './ledger.js'
import { prepareSchema } from './migrate.js'
import { Watcher } from './watcher.js'

const INLINE_BYTES_MAX = 16 * 1024 * 1024

export async function openPostgresBackend(url: string, options: { create: boolean }): Promise<Backend> {
  const address = addressOf(url)
  // Apart, so that commits and heartbeats never queue behind large transfers.
  const [urgent, bulk] = [new Database(address, 3), new Database(address, 2)]
  const watcher = new Watcher(address, urgent.channel)
  const close = async (): Promise<void> => {
    for (const each of [watcher, urgent, bulk]) each.close()
  }
  try {
    await prepareSchema(urgent, options.create)
  } catch (error) {
    await close()
    throw error
  }

  return {
    remote: true,
    inlineBytesMax: INLINE_BYTES_MAX,
    look: (since, turn) => look(urgent, since, turn),
    commit: (change) => commit(urgent, change),
    list: (range, countMax) => list(urgent, range, countMax),
    read: (range, bytesMax) => read(bulk, range, bytesMax),
    drop: (spans) => drop(bulk, spans),
    upload: (owner, blobs) => upload(bulk, owner, blobs),
    looseOwners: () => looseOwners(bulk),
    dropLoose: (owner, ids) => dropLoose(bulk, owner, ids),
    renew: (id, report, leaseMs) => renew(urgent, id, report, leaseMs),
    leases: () => leases(urgent),
    dropLeases: (ids) => dropLeases(urgent, ids),
    // Autovacuum gives the space back.
    tidy: () => forgetDeletedRows(bulk),
    watch: (listener) => watcher.watch(listener),
    close,
  }
}
