import { describe } from 'vitest'
import { openMongoBackend } from '../../../dist/store/mongodb/backend.js'
import { describeWith } from '../../servers/programs.js'
import { backendContract } from '../backend-contract/contract.js'
import { emptyStores, suiteServer } from './scratch.js'

describeWith('mongodb', 'a sharded MongoDB', () => {
  const emptyStore = emptyStores(suiteServer({ shape: 'sharded' }))

  describe('as a backend', () =>
    backendContract(async () => {
      const url = await emptyStore()
      return () => openMongoBackend(url, { create: true })
    }))
})
