import { type ChildProcess, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'
import { DatabaseSync, type DatabaseSyncInstance } from '@photostructure/sqlite'
import { onTestFinished } from 'vitest'
import type { Backend } from '../../../dist/store/backend.js'
import { openBackend, openStore } from '../../../dist/store/open.js'
import type { Store } from '../../../dist/store/store.js'

// Whatever these make is undone when the test ends.

/** A path at which there is nothing yet. */
export function newFolder(): string {
  const parent = mkdtempSync(join(tmpdir(), 'watershed-store-'))
  onTestFinished(() => rmSync(parent, { recursive: true, force: true }))
  return join(parent, 'store')
}

export async function open(folder: string): Promise<Store> {
  const store = await openStore(folder)
  onTestFinished(() => store.close())
  return store
}

export async function openBare(folder: string): Promise<Backend> {
  const backend = await openBackend(folder)
  onTestFinished(() => backend.close())
  return backend
}

/** The database as another program would open it. */
export function openDatabase(folder: string): DatabaseSyncInstance {
  const database = new DatabaseSync(join(folder, 'watershed.db'), { timeout: 10_000 })
  onTestFinished(() => {
    if (database.isOpen) database.close()
  })
  return database
}

export interface Program {
  child: ChildProcess
  nextLine(): Promise<string | undefined>
  /** The exit code, or the signal. */
  ended: Promise<number | string>
}

/** Runs a file of `programs/`, under a limit on the size of its files if one is given. */
export function run(name: string, args: string[], fileBlocksMax?: number): Program {
  const node = [process.execPath, fileURLToPath(new URL(`programs/${name}.mjs`, import.meta.url)), ...args]
  const [command, ...rest] = fileBlocksMax ? ['sh', '-c', `ulimit -f ${fileBlocksMax}; exec "$@"`, 'sh', ...node] : node
  const child = spawn(command!, rest, { stdio: ['pipe', 'pipe', 'inherit'] })
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]()
  const ended = once(child, 'close').then(([code, signal]) => code ?? signal)
  onTestFinished(async () => {
    child.kill('SIGKILL')
    await ended
  })
  return { child, ended, nextLine: async () => (await lines.next()).value }
}
