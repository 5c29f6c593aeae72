import type { AnyRecord } from '../../records/record.js'
import type { Refusals } from './ahead.js'

/** The table or collection, beside the user's, in which each sink has an entry. */
export const LEDGER = 'watershed_sinks'

export interface Entry {
  /** Differs between stores, and between the generations of a sink. */
  id: string
  sink: string
  generation: number
  /** The one instance that may write. */
  holder: string
  /** Transactions so far. */
  writes: number
  /** The marks of the last one, as JSON. */
  last: string
}

export type Namesake = Omit<Entry, 'last'>

/** A change to an entry, which holds only if that still has this holder and count. */
export interface Swap {
  from: Pick<Entry, 'id' | 'holder' | 'writes'>
  to: Pick<Entry, 'holder' | 'writes' | 'last'>
}

export interface Ledger {
  /** For messages. */
  title: string
  newHolder(): string
  read(id: string): Promise<Entry | undefined>
  /** The entries of all sinks of this name that write the same target. */
  namesakes(sink: string): Promise<Namesake[]>
  /** Does nothing if the entry is there. */
  create(entry: Entry): Promise<void>
  /** Aborts the open transactions of these holders. */
  evict(holders: string[]): Promise<void>
  /** Gives all namesakes this holder. */
  revoke(sink: string, holder: string): Promise<void>
  swap(swap: Swap): Promise<boolean>
}

/** Gives the change to the ledger for having dealt with the first `count` records. */
export type Seal = (count: number, refusals: Refusals) => Swap

/** A table or collection that a sink writes. */
export interface Target {
  /** For messages. */
  title: string
  ledger: Ledger
  keyed: boolean
  isEmpty(): Promise<boolean>
  /** Writes some first records and their seal in one transaction. False if the seal did not hold: nothing is written. */
  write(records: AnyRecord[], seal: Seal): Promise<boolean>
  close(): Promise<void>
}
