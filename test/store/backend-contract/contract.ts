import { describe, onTestFinished } from 'vitest'
import type { Backend } from '../../../dist/store/backend.js'
import { blobsContract } from './blobs.js'
import { itemsContract } from './items.js'
import { ledgerContract } from './ledger.js'
import { signalsContract } from './signals.js'

/** Makes an empty store for the running test, and returns a way to open it any number of times. */
export type BackendFactory = () => Promise<() => Promise<Backend>>

/** An empty store, and a way to open it again. Each object is closed when the test ends. */
export type Fresh = () => Promise<{ backend: Backend; open: () => Promise<Backend> }>

/** What every kind of database promises. */
export function backendContract(factory: BackendFactory): void {
  const fresh: Fresh = async () => {
    const connect = await factory()
    const open = async (): Promise<Backend> => {
      const backend = await connect()
      onTestFinished(() => backend.close())
      return backend
    }
    return { backend: await open(), open }
  }

  describe('the ledger', () => ledgerContract(fresh))
  describe('items', () => itemsContract(fresh))
  describe('blobs', () => blobsContract(fresh))
  describe('leases and watching', () => signalsContract(fresh))
}
