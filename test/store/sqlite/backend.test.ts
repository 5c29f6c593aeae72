import { openSqliteBackend } from '../../../dist/store/sqlite/backend.js'
import { backendContract } from '../backend-contract/contract.js'
import { newFolder } from './scratch.js'

backendContract(async () => {
  const folder = newFolder()
  return () => openSqliteBackend(folder, { create: true })
})
