import type { Progress } from '../../../model/step.js'
import type { StoredInstance } from '../../store.js'
import type { Connection } from '../connection.js'
import { dropBlob, getBlob, putBlob } from './blobs.js'

export function loadInstances(db: Connection, module: string): StoredInstance[] {
  const rows = db.all<{ progress: string; blob: number | null }>(
    'SELECT progress, local_blob AS blob FROM instances WHERE module = ? ORDER BY rank',
    module,
  )
  return rows.map((row) => {
    const progress: Progress = JSON.parse(row.progress)
    return row.blob === null ? { progress } : { progress, local: getBlob(db, row.blob) }
  })
}

export function loadLocal(db: Connection, module: string, rank: number): Uint8Array | undefined {
  const found = db.get<{ blob: number }>(
    'SELECT local_blob AS blob FROM instances WHERE module = ? AND rank = ? AND local_blob NOT NULL',
    module,
    rank,
  )
  return found && getBlob(db, found.blob)
}

/** A rank that stays keeps its step number, so that a step that is sent again in this epoch is still known. */
export function replaceInstances(db: Connection, module: string, instances: readonly StoredInstance[]): void {
  db.run('DELETE FROM instances WHERE module = ? AND rank >= ?', module, instances.length)
  for (const [rank, { progress, local }] of instances.entries()) {
    db.run(
      `INSERT INTO instances (module, rank, host, epoch, step, end_mark, finished, progress)
       SELECT module, ?, host, epoch, 0, 0, 0, '' FROM runtimes WHERE module = ? ON CONFLICT DO NOTHING`,
      rank,
      module,
    )
    saveProgress(db, module, rank, progress)
    saveLocal(db, module, rank, local)
  }
}

export function saveProgress(db: Connection, module: string, rank: number, progress: Progress): void {
  db.run(
    'UPDATE instances SET end_mark = ?, watermark = ?, status = ?, reach = ?, finished = ?, progress = ? WHERE module = ? AND rank = ?',
    progress.endMark,
    progress.watermark,
    progress.status,
    progress.reach,
    progress.finished,
    JSON.stringify(progress),
    module,
    rank,
  )
}

export function saveLocal(db: Connection, module: string, rank: number, local: Uint8Array | undefined): void {
  const { blob: earlier } = db.get<{ blob: number | null }>(
    'SELECT local_blob AS blob FROM instances WHERE module = ? AND rank = ?',
    module,
    rank,
  )!
  if (earlier !== null) dropBlob(db, earlier)
  const blob = local === undefined ? null : putBlob(db, local)
  db.run('UPDATE instances SET local_blob = ? WHERE module = ? AND rank = ?', blob, module, rank)
}
