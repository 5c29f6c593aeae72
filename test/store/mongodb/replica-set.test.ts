import { describe } from 'vitest'
import { openMongoBackend } from '../../../dist/store/mongodb/backend.js'
import { describeWith } from '../../servers/programs.js'
import { backendContract } from '../backend-contract/contract.js'
import { emptyStores, suiteServer } from './scratch.js'

describeWith('mongodb', 'a MongoDB replica set', () => {
  const emptyStore = emptyStores(suiteServer({ shape: 'replica-set' }))

  describe('as a backend', () =>
    backendContract(async () => {
      const url = await emptyStore()
      return () => openMongoBackend(url, { create: true })
    }))
})
