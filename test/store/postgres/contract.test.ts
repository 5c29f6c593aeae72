import { describe } from 'vitest'
import { openPostgresBackend } from '../../../dist/store/postgres/backend.js'
import { describeWith } from '../../servers/programs.js'
import { type BackendFactory, backendContract } from '../backend-contract/contract.js'
import { storeContract } from '../contract/contract.js'
import { suiteServer } from './scratch.js'

describeWith('postgresql', 'PostgreSQL', () => {
  // The defaults that are hardest on a store.
  const server = suiteServer({
    default_transaction_isolation: 'serializable',
    synchronous_commit: 'off',
    standard_conforming_strings: 'off',
  })
  const factory: BackendFactory = async () => {
    const url = server().freshUrl()
    return () => openPostgresBackend(url, { create: true })
  }

  describe('as a backend', () => backendContract(factory))
  describe('as a store', () => storeContract(factory))
})
