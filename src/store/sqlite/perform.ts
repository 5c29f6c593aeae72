import type { Connection } from './connection.js'
import { refuseNewerSchema } from './migrate.js'
import { dropLoose, looseOwners, upload } from './operations/blobs.js'
import { findDamage } from './operations/damage.js'
import { drop } from './operations/drop.js'
import { list, read } from './operations/items.js'
import { dropLeases, leases, renew } from './operations/leases.js'
import { commit, look } from './operations/ledger.js'
import { tidy } from './operations/tidy.js'
import type { ArgumentsOf, Operation, ResultOf } from './protocol.js'

type Operations = { [Name in Operation]: (db: Connection, ...args: ArgumentsOf<Name>) => ResultOf<Name> }

const READS = { look, list, read, looseOwners, leases, findDamage }
const OPERATIONS: Operations = { ...READS, commit, drop, upload, dropLoose, renew, dropLeases, tidy }

/** Runs one call of the `Backend` interface as one transaction. */
export function perform(db: Connection, operation: Operation, args: unknown[]): unknown {
  const run = OPERATIONS[operation] as (db: Connection, ...args: unknown[]) => unknown
  const work = (): unknown => {
    // A newer Watershed may have migrated the store since it was opened.
    refuseNewerSchema(db)
    return run(db, ...args)
  }
  // It has parts that SQLite refuses inside a transaction.
  if (operation === 'tidy') return db.retryWhileBusy(work)
  const takesTurn = operation === 'look' && args[1] !== undefined
  return operation in READS && !takesTurn ? db.reading(work) : db.writing(work)
}
