import type { Store } from '../../dist/store/store.js'
import type { Conditions } from '../../dist/testing/stage/conditions.js'
import type { Random } from './random.js'

export const STORE_FAULT = 'The simulation made the store fail.'
/** A short one saves simulating the heartbeats of a long wait, and is now and then lost by a host that is well. */
export const LEASE_MS = 1200

/** How slow and how unreliable a seed's threads and store are. */
export class Weather implements Conditions {
  /** From here on nothing fails, so the system must get done. */
  calm = false
  private readonly delayMsMax: number
  private readonly cutChance: number
  private readonly commitFaultChance: number
  private readonly otherFaultChance: number

  constructor(
    private readonly random: Random,
    private readonly note: (fault: string) => void,
  ) {
    this.delayMsMax = random.pick([0, 2, 10, 30])
    this.cutChance = random.pick([0, 0.02, 0.1, 0.4])
    this.commitFaultChance = random.pick([0, 0, 0.05, 0.3])
    this.otherFaultChance = random.pick([0, 0, 0, 0.02])
  }

  delayMs(): number {
    return this.random.chance(0.3) ? this.random.between(0, this.delayMsMax) : 0
  }

  /** A millisecond is slow enough for an instance to look at its clock after every call. */
  workedMs(): number {
    return this.random.chance(this.cutChance) ? 1000 : 1
  }

  wrapStore(store: Store): Store {
    return new Proxy(store, {
      get: (_, name: keyof Store) => {
        if (typeof store[name] !== 'function') return store[name]
        const call = store[name].bind(store) as (...args: unknown[]) => Promise<unknown>
        if (name === 'watch' || name === 'follow') return call
        if (name === 'heartbeat') return (report: unknown) => this.unreliably(name, () => call(report, LEASE_MS))
        return (...args: unknown[]) => this.unreliably(name, () => call(...args))
      },
    })
  }

  private async unreliably(operation: string, call: () => Promise<unknown>): Promise<unknown> {
    const chance = operation === 'commit' ? this.commitFaultChance : this.otherFaultChance
    if (this.calm || !this.random.chance(chance)) return call()
    const lands = this.random.chance(0.5)
    if (lands) await call()
    this.note(`${lands ? 'unanswered' : 'failed'} ${operation === 'commit' ? 'commit' : 'call'}`)
    throw new Error(STORE_FAULT)
  }
}
