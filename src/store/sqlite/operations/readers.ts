import type { ModuleSpec } from '../../../model/catalog.js'
import type { Connection } from '../connection.js'
import { appendEntry, type Envelope, ensureLog } from './logs.js'
import { placesOf, setStatus } from './producers.js'

/** With no spec, the module reads nothing. */
export function registerReader(db: Connection, module: string, spec?: ModuleSpec): void {
  db.run('DELETE FROM readers WHERE module = ?', module)
  for (const { stream, feedback } of spec?.inputs ?? []) {
    ensureLog(db, stream)
    if (!feedback) db.run('INSERT INTO readers (module, stream) VALUES (?, ?)', module, stream)
  }
}

/** The `reach` of an instance that has read all there is. */
export function fullReach(db: Connection, module: string): number {
  const sql = 'SELECT total(next_seq) AS reach FROM readers JOIN logs USING (stream) WHERE module = ? AND part = 0'
  return db.get<{ reach: number }>(sql, module)!.reach
}

/** Returns the entries that this appended. */
export function wakeReaders(db: Connection, stream: string): Envelope[] {
  const asleep = db.all<{ module: string }>(
    `SELECT DISTINCT module FROM readers JOIN runtimes USING (module) JOIN producers USING (module)
     WHERE readers.stream = ? AND status <> 'active' AND NOT terminated ORDER BY module`,
    stream,
  )
  return asleep.flatMap(({ module }) => wake(db, module))
}

export function wake(db: Connection, module: string): Envelope[] {
  setStatus(db, module, 'active')
  return placesOf(db, module).flatMap(({ stream }) => {
    const { ended, idle } = ensureLog(db, stream)
    return ended || idle ? [appendEntry(db, stream, 'watermark'), ...wakeReaders(db, stream)] : []
  })
}
