import { describe, onTestFinished } from 'vitest'
import type { Clock } from '../../../dist/model/clock.js'
import type { Backend } from '../../../dist/store/backend.js'
import { LedgerStore } from '../../../dist/store/ledger/ledger-store.js'
import type { Store } from '../../../dist/store/store.js'
import type { BackendFactory } from '../backend-contract/contract.js'
import { callsContract } from './calls.js'
import { catalogContract } from './catalog.js'
import { claimsContract } from './claims.js'
import { commitsContract } from './commits.js'
import { copiesContract } from './copies.js'
import { garbageContract } from './garbage.js'
import { handoversContract } from './handovers.js'
import { hostsContract } from './hosts.js'
import { logsContract } from './logs.js'
import { outsideContract } from './outside.js'
import { placementContract } from './placement.js'
import { producersContract } from './producers.js'
import { racesContract } from './races.js'
import { redrivesContract } from './redrives.js'
import { stagingContract } from './staging.js'
import { stateContract } from './state.js'
import { trimmingContract } from './trimming.js'
import { wakingContract } from './waking.js'
import { watchContract } from './watch.js'

/** Calls that stand in for some of a backend's own, to watch them, delay them or lose their answers. */
export type Meddling = (real: Backend) => Partial<Backend>

/** An empty store, and ways to open it again. Each object is closed when the test ends. */
export type Fresh = () => Promise<{
  store: Store
  open(meddling?: Meddling, clock?: Clock): Promise<Store>
  openBackend(meddling?: Meddling): Promise<Backend>
}>

/** What a store promises, on every kind of database. A test may call the factory twice, for two separate stores. */
export function storeContract(factory: BackendFactory): void {
  const fresh: Fresh = async () => {
    const connect = await factory()
    const openBackend = async (meddling?: Meddling): Promise<Backend> => {
      const real = await connect()
      onTestFinished(() => real.close())
      return meddling ? overlaid(real, meddling(real)) : real
    }
    const open = async (meddling?: Meddling, clock?: Clock): Promise<Store> => {
      const store = new LedgerStore(await openBackend(meddling), clock)
      onTestFinished(() => store.close())
      return store
    }
    return { store: await open(), open, openBackend }
  }

  describe('calls', () => callsContract(fresh))
  describe('the catalog', () => catalogContract(fresh))
  describe('logs', () => logsContract(fresh))
  describe('staged chunks', () => stagingContract(fresh))
  describe('placement', () => placementContract(fresh))
  describe('claims', () => claimsContract(fresh))
  describe('commits', () => commitsContract(fresh))
  describe('handovers', () => handoversContract(fresh))
  describe('producers', () => producersContract(fresh))
  describe('idleness and waking', () => wakingContract(fresh))
  describe('outside writers', () => outsideContract(fresh))
  describe('trimming and tidying', () => trimmingContract(fresh))
  describe('garbage', () => garbageContract(fresh))
  describe('bringing records back', () => redrivesContract(fresh))
  describe('state', () => stateContract(fresh))
  describe('hosts', () => hostsContract(fresh))
  describe('races and lost answers', () => racesContract(fresh))
  describe('copies', () => copiesContract(fresh))
  describe('watching', () => watchContract(fresh))
}

function overlaid(real: Backend, calls: Partial<Backend>): Backend {
  return new Proxy(real, {
    get(_, name: keyof Backend) {
      const member = calls[name] ?? real[name]
      return typeof member === 'function' ? member.bind(real) : member
    },
  })
}
