// `watershed stop` reaches hosts through the store. This note reaches a parent whose host is dead just then.
import { randomUUID } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { MACHINE } from '../../host/machine.js'
import { fileWord, makeStateFolder, stateFolderOf } from './state-folder.js'

function pathOf(store: string, host: string | undefined): string {
  return join(stateFolderOf(store), host === undefined ? 'last-stop' : `last-stop-${fileWord(host)}`)
}

/** For the host of that name, or else for all of this machine's. */
export function leaveStopNote(store: string, host: string | undefined): void {
  try {
    makeStateFolder(store)
    writeFileSync(pathOf(store, host), JSON.stringify({ machine: MACHINE, id: randomUUID() }), { mode: 0o600 })
  } catch {
    // A full disk must not keep a running host from being stopped.
  }
}

/** The ids of the latest calls of `watershed stop` that were meant for this host. */
export function stopsFor(store: string, host: string): string[] {
  return [undefined, host].flatMap((addressee) => {
    try {
      const { machine, id } = JSON.parse(readFileSync(pathOf(store, addressee), 'utf8'))
      return addressee !== undefined || machine === MACHINE ? [id] : []
    } catch {
      return []
    }
  })
}
