import type { ModuleSpec, StreamSpec } from '../../../model/catalog.js'
import type { CatalogChange } from '../../store.js'
import type { Connection } from '../connection.js'
import { getBlob, putBlob } from './blobs.js'
import { dropClaim } from './claims.js'
import { loadInstances, saveProgress } from './instances.js'
import { clearLog, ensureLog, findLog } from './logs.js'
import {
  endIfAllEnded,
  type Place,
  registerProducer,
  restamp,
  restampOutputs,
  setStatus,
  setWatermark,
} from './producers.js'
import { registerReader, wakeReaders } from './readers.js'
import { dropState } from './state.js'
import { catalogVersionOf } from './view.js'

/** Removals come first, so that one change can remove a module and add another of the same name. */
export function changeCatalog(db: Connection, change: CatalogChange): boolean {
  if (catalogVersionOf(db) !== change.version || startsInTrimmed(db, change)) return false
  db.run('UPDATE counters SET catalog_version = catalog_version + 1')

  const vacated: Place[] = []
  for (const module of change.remove ?? []) vacated.push(...removeModule(db, module))
  for (const module of change.modules ?? []) vacated.push(...putModule(db, module))
  for (const stream of change.streams ?? []) putStream(db, stream)
  for (const module of change.reset ?? []) resetModule(db, module)
  for (const module of change.revive ?? []) reviveModule(db, module)
  for (const stream of change.clear ?? []) clearLog(db, stream)

  // Last, because a stream that lost one producer may have gained another.
  for (const { stream, status, timed } of vacated) {
    if (status !== 'ended') endIfAllEnded(db, stream)
    if (timed) restamp(db, stream)
  }
  for (const { stream, kind } of (change.modules ?? []).flatMap(({ name }) => restampOutputs(db, name))) {
    // A new producer has ended the stream's idleness.
    if (kind === 'watermark') wakeReaders(db, stream)
  }

  for (const [hash, bytes] of Object.entries(change.code ?? {})) putCode(db, hash, bytes)
  db.run(
    'DELETE FROM code WHERE hash NOT IN (SELECT code FROM modules UNION SELECT code FROM streams WHERE code NOT NULL)',
  )
  return true
}

export function code(db: Connection, hash: string): Uint8Array | undefined {
  const found = db.get<{ blob: number }>('SELECT blob FROM code WHERE hash = ?', hash)
  return found && getBlob(db, found.blob)
}

/** Trimming leaves the catalog's version alone, so whoever chose these starts may not have seen it. */
function startsInTrimmed(
  db: Connection,
  { modules = [], remove = [], reset = [], clear = [] }: CatalogChange,
): boolean {
  return modules.some(({ name, inputs }) => {
    const afresh = remove.includes(name) || reset.includes(name)
    const stored = afresh ? undefined : db.get<{ spec: string }>('SELECT spec FROM modules WHERE name = ?', name)
    const known = stored ? (JSON.parse(stored.spec) as ModuleSpec).inputs.map(({ id }) => id) : []
    return inputs.some(
      ({ id, stream, start }) =>
        !known.includes(id) && !clear.includes(stream) && start.seq < (findLog(db, stream)?.firstSeq ?? 0),
    )
  })
}

function putCode(db: Connection, hash: string, bytes: Uint8Array): void {
  if (db.get('SELECT 1 FROM code WHERE hash = ?', hash)) return
  db.run('INSERT INTO code (hash, blob) VALUES (?, ?)', hash, putBlob(db, bytes))
}

function putModule(db: Connection, spec: ModuleSpec): Place[] {
  db.run('REPLACE INTO modules (name, code, spec) VALUES (?, ?, ?)', spec.name, spec.code, JSON.stringify(spec))
  db.run('INSERT INTO runtimes (module) VALUES (?) ON CONFLICT DO NOTHING', spec.name)
  registerReader(db, spec.name, spec)
  return registerProducer(db, spec.name, spec)
}

function putStream(db: Connection, spec: StreamSpec): void {
  db.run('REPLACE INTO streams (name, code, spec) VALUES (?, ?, ?)', spec.name, spec.code ?? null, JSON.stringify(spec))
  ensureLog(db, spec.name)
}

function removeModule(db: Connection, module: string): Place[] {
  dropWork(db, module)
  db.run('DELETE FROM runtimes WHERE module = ?', module)
  db.run('DELETE FROM modules WHERE name = ?', module)
  registerReader(db, module)
  return registerProducer(db, module)
}

function resetModule(db: Connection, module: string): void {
  dropWork(db, module)
  db.run('UPDATE runtimes SET terminated = 0, passed_end_mark = 0 WHERE module = ?', module)
  setStatus(db, module, 'active')
  setWatermark(db, module, null)
}

function reviveModule(db: Connection, module: string): void {
  dropClaim(db, module)
  db.run('UPDATE runtimes SET terminated = 0 WHERE module = ?', module)
  for (const [rank, { progress }] of loadInstances(db, module).entries()) {
    saveProgress(db, module, rank, { ...progress, finished: false })
  }
  setStatus(db, module, 'active')
}

function dropWork(db: Connection, module: string): void {
  dropClaim(db, module)
  db.run('DELETE FROM instances WHERE module = ?', module)
  dropState(db, module)
}
