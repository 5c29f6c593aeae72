import type { ReadContext, SourceYield } from '../../define/source.js'
import { WatershedError } from '../../model/errors.js'
import type { LooseRecord } from '../../records/record.js'
import type { Address } from './address.js'
import { Patience } from './patience.js'

export type Yields<Position> = AsyncGenerator<SourceYield<LooseRecord, Position> & { position: Position }>

export interface Origin<Connection, Position> {
  address: Address
  /** Whether trying again may help. */
  passes(error: unknown): boolean
  connect(): Promise<Connection>
  /** Calls `answered` when the server has nothing new, which also shows that a fault is over. */
  read(connection: Connection, position: Position | undefined, answered: () => void): Yields<Position>
}

/** Reads on from the last yield, over a new connection, after each fault that passes. */
export async function* readOn<Connection extends { close(): Promise<void> }, Position>(
  origin: Origin<Connection, Position>,
  context: ReadContext<Position>,
): Yields<Position> {
  const { signal } = context
  const patience = new Patience(origin.address, origin.passes, context)
  let { position } = context
  while (!signal.aborted) {
    let connection: Connection | undefined
    const close = (): Promise<void> | undefined => connection?.close()
    signal.addEventListener('abort', close)
    try {
      connection = await origin.connect()
      for await (const yielded of origin.read(connection, position, () => patience.succeeded())) {
        patience.succeeded()
        position = yielded.position
        yield yielded
      }
      return
    } catch (error) {
      await patience.after(error)
    } finally {
      signal.removeEventListener('abort', close)
      await close()
    }
  }
}

export function cannotResume(name: string, because: string): WatershedError {
  return new WatershedError(
    `Source "${name}" cannot go on from its position: ${because}. ` +
      `Run "watershed reset ${name} --outputs reset" to read everything again.`,
  )
}

/** As in the text form of records: a bigint only where a number would not be exact. */
export function integerOf(exact: string | bigint): number | bigint {
  const number = Number(exact)
  return Number.isSafeInteger(number) ? number : BigInt(exact)
}
