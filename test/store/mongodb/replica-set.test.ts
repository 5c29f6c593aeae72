import { describe } from 'vitest'
import { describeWith } from '../../servers/programs.js'
import { contractsOn } from './contracts.js'
import { openingTests } from './opening.js'
import { rollingTests } from './rolling.js'
import { suiteServer } from './scratch.js'

describeWith('mongodb', 'a MongoDB replica set', () => {
  const server = suiteServer({ shape: 'replica-set' })
  contractsOn(server)
  describe('opening', () => openingTests(server))
  describe('rolling forward', () => rollingTests(server))
})
