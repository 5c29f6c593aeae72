import { resolve } from 'node:path'
import { ownModulesOf } from '../model/catalog.js'
import { WatershedError } from '../model/errors.js'
import { limits } from '../model/limits.js'
import type { Head } from '../model/log.js'
import { ALL_SLOTS } from '../model/slots.js'
import { Batch } from '../records/batch/reader.js'
import { replayState } from '../records/state-format.js'
import { backUp } from '../store/backup.js'
import { restoreStore } from '../store/restore.js'
import type { Store } from '../store/store.js'
import type { Session } from './session.js'
import type { BackupOptions, BackupResult, RestoreOptions, RestoreResult } from './types.js'

export async function backup(session: Session, file: string, options: BackupOptions): Promise<BackupResult> {
  session.refuseIfClosed()
  const bytes = await backUp(session.store, session.location, file, { overwrite: options.overwrite ?? false })
  return { file: resolve(file), bytes }
}

export async function restore(file: string, location: string, options: RestoreOptions): Promise<RestoreResult> {
  const result: RestoreResult = { modules: 0, records: 0, damage: [] }
  const verify = (open: () => unknown): void => {
    try {
      open()
    } catch (error) {
      if (!(error instanceof WatershedError)) throw error
      const fact = error.message.replace(' Restore the store from a backup.', '')
      if (!options.acceptDamage) throw new WatershedError(`${fact} Use another backup, or give --accept-damage.`)
      result.damage.push(fact)
    }
  }
  const check = async (copy: Store): Promise<void> => {
    const { catalog, heads } = await copy.view()
    for (const head of heads) await verifyBatches(copy, head, verify)
    for (const { name } of catalog.modules) {
      const state = await copy.loadState(name, ALL_SLOTS)
      verify(() => replayState(name, state, () => {}))
    }
    result.modules = ownModulesOf(catalog).length
    result.records = heads.reduce((sum, head) => sum + head.offset - head.firstOffset, 0)
  }
  await restoreStore(file, location, { overwrite: options.overwrite ?? false, check })
  return result
}

async function verifyBatches(store: Store, head: Head, verify: (open: () => unknown) => void): Promise<void> {
  const { stream } = head
  let { firstSeq: seq, firstOffset: offset } = head
  const broken = (): WatershedError =>
    new WatershedError(`The log of the stream "${stream}" is damaged at offset ${offset}. Use another backup.`)
  while (seq < head.seq) {
    const entries = await store.read(stream, seq, limits.readBytesMax)
    if (entries.length === 0) throw broken()
    for (const entry of entries) {
      if (entry.seq !== seq++ || entry.offset !== offset) throw broken()
      offset += entry.count
      if (entry.kind === 'records' || entry.kind === 'announcement') verify(() => Batch.of(stream, entry))
    }
  }
  if (offset !== head.offset) throw broken()
}
