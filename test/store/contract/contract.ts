import { describe, onTestFinished } from 'vitest'
import type { Store } from '../../../dist/store/store.js'
import { callsContract } from './calls.js'
import { catalogContract } from './catalog.js'
import { claimsContract } from './claims.js'
import { commitsContract } from './commits.js'
import { hostsContract } from './hosts.js'
import { logsContract } from './logs.js'
import { outsideContract } from './outside.js'
import { producersContract } from './producers.js'
import { stagingContract } from './staging.js'
import { stateContract } from './state.js'
import { trimmingContract } from './trimming.js'
import { wakingContract } from './waking.js'
import { watchContract } from './watch.js'

/** Makes an empty store for the running test, and returns a way to open it any number of times. */
export type StoreFactory = () => Promise<() => Promise<Store>>

/** An empty store, and a way to open it again. Each store object is closed when the test ends. */
export type Fresh = () => Promise<{ store: Store; open: () => Promise<Store> }>

/** What every kind of store promises. */
export function storeContract(factory: StoreFactory): void {
  const fresh: Fresh = async () => {
    const connect = await factory()
    const open = async (): Promise<Store> => {
      const store = await connect()
      onTestFinished(() => store.close())
      return store
    }
    return { store: await open(), open }
  }

  describe('calls', () => callsContract(fresh))
  describe('the catalog', () => catalogContract(fresh))
  describe('logs', () => logsContract(fresh))
  describe('staged chunks', () => stagingContract(fresh))
  describe('claims', () => claimsContract(fresh))
  describe('commits', () => commitsContract(fresh))
  describe('producers', () => producersContract(fresh))
  describe('idleness and waking', () => wakingContract(fresh))
  describe('outside writers', () => outsideContract(fresh))
  describe('trimming and tidying', () => trimmingContract(fresh))
  describe('state', () => stateContract(fresh))
  describe('hosts', () => hostsContract(fresh))
  describe('watching', () => watchContract(fresh))
}
