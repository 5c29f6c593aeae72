import { describe } from 'vitest'
import { openMongoBackend } from '../../../dist/store/mongodb/backend.js'
import type { MongoServer } from '../../servers/mongodb.js'
import { backendContract } from '../backend-contract/contract.js'
import { storeContract } from '../contract/contract.js'
import { emptyStores } from './scratch.js'

export function contractsOn(server: () => MongoServer): void {
  const emptyStore = emptyStores(server)
  const factory = async () => {
    const url = await emptyStore()
    return () => openMongoBackend(url, { create: true })
  }
  describe('as a backend', () => backendContract(factory))
  describe('as a store', () => storeContract(factory))
}
