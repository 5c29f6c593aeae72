import type { ModuleSpec } from '../../../model/catalog.js'
import type { Claim, StoredInstance } from '../../store.js'
import type { Connection } from '../connection.js'
import { loadInstances, replaceInstances } from './instances.js'
import { placesOf } from './producers.js'
import { wake } from './readers.js'
import { dropModuleChunks } from './staging.js'
import { catalogVersionOf } from './view.js'

export function claim(db: Connection, module: string, host: string, catalogVersion: number): Claim | false {
  const found = db.get<{ holder: string | null; terminated: number; spec: string }>(
    'SELECT host AS holder, terminated, spec FROM runtimes JOIN modules ON name = module WHERE module = ?',
    module,
  )
  if (!found || catalogVersionOf(db) !== catalogVersion || !isLive(db, host)) return false
  if (found.holder !== null && found.holder !== host && isLive(db, found.holder)) return false

  const { epoch } = db.get<{ epoch: number }>(
    'UPDATE counters SET last_epoch = last_epoch + 1 RETURNING last_epoch AS epoch',
  )!
  setHolder(db, module, host, epoch)
  const terminated = found.terminated === 1
  if (!terminated && (JSON.parse(found.spec) as ModuleSpec).kind === 'source') wake(db, module)
  return { epoch, terminated, instances: loadInstances(db, module) }
}

export function assign(db: Connection, module: string, epoch: number, instances: StoredInstance[]): boolean {
  if (!isLatestClaim(db, module, epoch)) return false
  replaceInstances(db, module, instances)
  return true
}

export function release(db: Connection, module: string, epoch: number): void {
  if (isLatestClaim(db, module, epoch)) dropClaim(db, module)
}

export function dropClaim(db: Connection, module: string): void {
  setHolder(db, module, null, 0)
  // Stopped is not idle: records may be waiting for it.
  if (placesOf(db, module).some(({ status }) => status === 'idle')) wake(db, module)
}

function setHolder(db: Connection, module: string, host: string | null, epoch: number): void {
  db.run('UPDATE runtimes SET host = ?, epoch = ? WHERE module = ?', host, epoch, module)
  db.run('UPDATE instances SET host = ?, epoch = ?, step = 0 WHERE module = ?', host, epoch, module)
  dropModuleChunks(db, module)
}

function isLatestClaim(db: Connection, module: string, epoch: number): boolean {
  return db.get('SELECT 1 FROM runtimes WHERE module = ? AND epoch = ? AND epoch > 0', module, epoch) !== undefined
}

function isLive(db: Connection, host: string): boolean {
  return db.get('SELECT 1 FROM hosts WHERE id = ? AND expires_at > ?', host, db.now()) !== undefined
}
