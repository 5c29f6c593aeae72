import type { Connection } from '../connection.js'

/** The first fault in the database's own structure. */
export function findDamage(db: Connection): string | undefined {
  const { integrity_check: finding } = db.get<{ integrity_check: string }>('PRAGMA integrity_check(1)')!
  return finding === 'ok' ? undefined : finding.replaceAll('\n', ' ')
}
