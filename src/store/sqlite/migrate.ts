import { dirname } from 'node:path'
import { UsageError } from '../../model/errors.js'
import type { Connection } from './connection.js'
import { notAStore } from './failures.js'
import { MIGRATIONS } from './migrations.js'
import { tuning } from './tuning.js'

/** "WSHD", in the file's header. */
const APPLICATION_ID = 0x57534844

/** Sets a connection up and brings its schema up to date. A file that is refused is left as it was. */
export function prepareSchema(db: Connection): void {
  const version = db.reading(() => versionOf(db))
  db.retryWhileBusy(() => {
    // In this order: WAL mode fixes the page size and the vacuum mode for good.
    if (version === 0) db.exec(`PRAGMA page_size = ${tuning.pageBytes}; PRAGMA auto_vacuum = INCREMENTAL`)
    db.exec(`
      PRAGMA journal_mode = WAL;
      PRAGMA synchronous = FULL;
      PRAGMA temp_store = MEMORY;
      PRAGMA wal_autocheckpoint = ${tuning.checkpointBytes / tuning.pageBytes};
      PRAGMA journal_size_limit = ${tuning.walKeptBytes}`)
  })
  if (version === MIGRATIONS.length) return
  db.writing(() => {
    // Asked again under the lock, because another process may have been here first.
    for (const migration of MIGRATIONS.slice(versionOf(db))) db.exec(migration)
    db.exec(`PRAGMA application_id = ${APPLICATION_ID}; PRAGMA user_version = ${MIGRATIONS.length}`)
  })
}

export function refuseNewerSchema(db: Connection): void {
  const version = db.pragma('user_version')
  if (version <= MIGRATIONS.length) return
  throw new UsageError(
    `The store "${dirname(db.file)}" has format ${version}, from a newer Watershed; this one knows formats up to ` +
      `${MIGRATIONS.length}. Upgrade Watershed to use it.`,
  )
}

/** 0 for an empty database. */
function versionOf(db: Connection): number {
  const owner = db.pragma('application_id')
  const version = db.pragma('user_version')
  const isEmpty = owner === 0 && version === 0 && db.get('SELECT 1 FROM sqlite_schema LIMIT 1') === undefined
  if (!isEmpty && owner !== APPLICATION_ID) throw notAStore(db.file)
  refuseNewerSchema(db)
  return version
}
