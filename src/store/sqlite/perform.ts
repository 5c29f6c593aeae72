import type { Connection } from './connection.js'
import { refuseNewerSchema } from './migrate.js'
import { changeCatalog, code } from './operations/catalog.js'
import { assign, claim, release } from './operations/claims.js'
import { commit } from './operations/commit.js'
import { copyTo, findDamage } from './operations/copy.js'
import { forgetHosts, heartbeat, leave, requestStop } from './operations/hosts.js'
import { loadLocal } from './operations/instances.js'
import { end, idle, write } from './operations/outside.js'
import { locate, read } from './operations/read.js'
import { stage } from './operations/staging.js'
import { loadState } from './operations/state.js'
import { tidy } from './operations/tidy.js'
import { trim } from './operations/trim.js'
import { view } from './operations/view.js'
import type { ArgumentsOf, Operation, ResultOf } from './protocol.js'

type Operations = { [Name in Operation]: (db: Connection, ...args: ArgumentsOf<Name>) => ResultOf<Name> }

const READS = { view, code, read, locate, loadState, loadLocal, findDamage }
const WRITES = {
  changeCatalog,
  stage,
  write,
  end,
  idle,
  claim,
  assign,
  release,
  commit,
  heartbeat,
  requestStop,
  leave,
  trim,
  forgetHosts,
}
/** These have parts that SQLite refuses inside a transaction. */
const UNWRAPPED = { tidy, copyTo }
const OPERATIONS: Operations = { ...READS, ...WRITES, ...UNWRAPPED }

/** Runs one call of the `Store` interface as one transaction. */
export function perform(db: Connection, operation: Operation, args: unknown[]): unknown {
  const run = OPERATIONS[operation] as (db: Connection, ...args: unknown[]) => unknown
  const work = (): unknown => {
    // A newer Watershed may have migrated the store since it was opened.
    refuseNewerSchema(db)
    return run(db, ...args)
  }
  if (operation in UNWRAPPED) return db.retryWhileBusy(work)
  return operation in READS ? db.reading(work) : db.writing(work)
}
