import { statSync } from 'node:fs'
import { LOOK_BACK_MAX } from '../../backend.js'
import type { Connection } from '../connection.js'
import { tuning } from '../tuning.js'

const FORGOTTEN = `SELECT rowid FROM ledger
  WHERE revision <= (SELECT revision FROM head) - ${LOOK_BACK_MAX} AND value IS NULL`

/** Looks before it writes, since there is mostly nothing to do. */
export function tidy(db: Connection): boolean {
  const hasForgotten = (): boolean => db.get(`${FORGOTTEN} LIMIT 1`) !== undefined
  if (hasForgotten()) {
    db.writing(() => db.run(`DELETE FROM ledger WHERE rowid IN (${FORGOTTEN} LIMIT ?)`, tuning.upkeepRowsMax))
  }
  const shrinks = hasSlack(db)
  if (shrinks) db.writing(() => db.exec(`PRAGMA incremental_vacuum(${tuning.upkeepBytesMax / tuning.pageBytes})`))
  if (hasForgotten() || hasSlack(db)) return true
  // The file is cut only at a checkpoint, which a reader may have kept from happening last time.
  const fileBytes = statSync(db.file, { throwIfNoEntry: false })?.size ?? 0
  if (shrinks || fileBytes > db.pragma('page_count') * tuning.pageBytes) db.emptyWal()
  return false
}

function hasSlack(db: Connection): boolean {
  const share = db.pragma('page_count') * tuning.pageBytes * tuning.slackShare
  const bytesMax = Math.min(Math.max(share, tuning.slackBytesMin), tuning.slackBytesMax)
  return db.pragma('freelist_count') * tuning.pageBytes > bytesMax
}
