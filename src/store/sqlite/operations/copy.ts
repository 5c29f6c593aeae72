import { reportOf, WatershedError } from '../../../model/errors.js'
import type { Connection } from '../connection.js'

/** One read transaction, so the copy is of one moment and takes no lock from writers. It leaves out unused space. */
export function copyTo(db: Connection, emptyFile: string): void {
  try {
    db.run('VACUUM INTO ?', emptyFile)
  } catch (error) {
    // The usual explanations would blame the store's disk for the target's.
    throw new WatershedError(reportOf(error).message)
  }
}

/** The first fault in the database's own structure. */
export function findDamage(db: Connection): string | undefined {
  const { integrity_check: finding } = db.get<{ integrity_check: string }>('PRAGMA integrity_check(1)')!
  return finding === 'ok' ? undefined : finding.replaceAll('\n', ' ')
}
