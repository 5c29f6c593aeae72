// `watershed stop` reaches hosts through the store. This note reaches a parent whose host is dead just then.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { MACHINE } from '../../host/machine.js'

const pathIn = (store: string): string => join(store, 'last-stop')

export function leaveStopNote(store: string): void {
  try {
    writeFileSync(pathIn(store), JSON.stringify({ machine: MACHINE, at: Date.now() }))
  } catch {
    // A full disk must not keep a running host from being stopped.
  }
}

/** When `watershed stop` was last called on this machine. */
export function lastStopAt(store: string): number | undefined {
  try {
    const { machine, at } = JSON.parse(readFileSync(pathIn(store), 'utf8'))
    return machine === MACHINE ? at : undefined
  } catch {
    return undefined
  }
}
