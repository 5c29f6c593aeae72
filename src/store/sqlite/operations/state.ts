import type { Slot } from '../../../model/slots.js'
import type { Delta, Snapshot, StoredState } from '../../../model/step.js'
import type { Connection } from '../connection.js'
import { getBlob, putBlob } from './blobs.js'
import { difference, intersection, isEmpty, type SlotSet, slotSetOf, slotsIn } from './slot-set.js'

interface DeltaRow {
  seq: number
  stateVersion: number
  uncovered: SlotSet
  blob: number
}

/** Snapshots come by slot. A slot whose snapshot was empty has none. */
export function loadState(db: Connection, module: string, slots: readonly Slot[]): StoredState {
  const asked = slotSetOf(slots)
  const snapshots = slotsIn(asked).flatMap((slot) => loadSnapshot(db, module, slot) ?? [])
  const deltas: Delta[] = []
  for (const { stateVersion, uncovered, blob } of deltaRowsOf(db, module)) {
    const needed = intersection(uncovered, asked)
    if (!isEmpty(needed)) deltas.push({ stateVersion, slots: slotsIn(needed), bytes: getBlob(db, blob) })
  }
  return { snapshots, deltas }
}

export function saveDelta(db: Connection, module: string, { stateVersion, slots, bytes }: Delta): void {
  // No snapshot would ever cover it.
  if (slots.length === 0) return
  db.run('UPDATE runtimes SET delta_seq = delta_seq + 1 WHERE module = ?', module)
  db.run(
    'INSERT INTO deltas (module, seq, state_version, uncovered, blob) VALUES (?, ?, ?, ?, ?)',
    module,
    lastDeltaSeq(db, module),
    stateVersion,
    slotSetOf(slots),
    putBlob(db, bytes),
  )
}

export function saveSnapshots(db: Connection, module: string, snapshots: readonly Snapshot[]): void {
  if (snapshots.length === 0) return
  coverDeltas(db, module, slotSetOf(snapshots.map(({ slot }) => slot)))
  const coversSeq = lastDeltaSeq(db, module)
  for (const { slot, stateVersion, chunks } of snapshots) {
    db.run('DELETE FROM snapshots WHERE module = ? AND slot = ?', module, slot)
    for (const [chunk, bytes] of chunks.entries()) {
      db.run(
        'INSERT INTO snapshots (module, slot, chunk, state_version, covers_seq, blob) VALUES (?, ?, ?, ?, ?, ?)',
        module,
        slot,
        chunk,
        stateVersion,
        coversSeq,
        putBlob(db, bytes),
      )
    }
  }
}

export function dropState(db: Connection, module: string): void {
  db.run('DELETE FROM deltas WHERE module = ?', module)
  db.run('DELETE FROM snapshots WHERE module = ?', module)
}

function loadSnapshot(db: Connection, module: string, slot: Slot): Snapshot | undefined {
  const rows = db.all<{ stateVersion: number; blob: number }>(
    'SELECT state_version AS stateVersion, blob FROM snapshots WHERE module = ? AND slot = ? ORDER BY chunk',
    module,
    slot,
  )
  return rows[0] && { stateVersion: rows[0].stateVersion, slot, chunks: rows.map(({ blob }) => getBlob(db, blob)) }
}

function coverDeltas(db: Connection, module: string, covered: SlotSet): void {
  for (const { seq, uncovered } of deltaRowsOf(db, module)) {
    const left = difference(uncovered, covered)
    if (isEmpty(left)) {
      db.run('DELETE FROM deltas WHERE module = ? AND seq = ?', module, seq)
    } else if (!isEmpty(intersection(uncovered, covered))) {
      db.run('UPDATE deltas SET uncovered = ? WHERE module = ? AND seq = ?', left, module, seq)
    }
  }
}

function deltaRowsOf(db: Connection, module: string): DeltaRow[] {
  return db.all(
    'SELECT seq, state_version AS stateVersion, uncovered, blob FROM deltas WHERE module = ? ORDER BY seq',
    module,
  )
}

function lastDeltaSeq(db: Connection, module: string): number {
  return db.get<{ seq: number }>('SELECT delta_seq AS seq FROM runtimes WHERE module = ?', module)!.seq
}
