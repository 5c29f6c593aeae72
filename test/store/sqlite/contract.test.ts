import { openBackend } from '../../../dist/store/open.js'
import { storeContract } from '../contract/contract.js'
import { newFolder } from './scratch.js'

storeContract(async () => {
  const folder = newFolder()
  return () => openBackend(folder)
})
