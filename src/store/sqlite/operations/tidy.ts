import { statSync } from 'node:fs'
import type { ExpiredKeys } from '../../store.js'
import type { Connection } from '../connection.js'
import { tuning } from '../tuning.js'

const EXPIRED =
  'SELECT stream, key FROM write_keys WHERE stored_at < ? AND stream NOT IN (SELECT value FROM json_each(?))'

/** Looks before it writes, since there is mostly nothing to do. */
export function tidy(db: Connection, { storedBefore, except }: ExpiredKeys): boolean {
  const expired = [storedBefore, JSON.stringify(except)]
  const hasExpired = (): boolean => db.get(`${EXPIRED} LIMIT 1`, ...expired) !== undefined
  if (hasExpired()) {
    const sql = `DELETE FROM write_keys WHERE (stream, key) IN (${EXPIRED} LIMIT ?)`
    db.writing(() => db.run(sql, ...expired, tuning.upkeepRowsMax))
  }
  const shrinks = hasSlack(db)
  if (shrinks) db.writing(() => db.exec(`PRAGMA incremental_vacuum(${tuning.upkeepBytesMax / tuning.pageBytes})`))
  if (hasExpired() || hasSlack(db)) return true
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
