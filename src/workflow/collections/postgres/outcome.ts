// How one attempt at a delivery tells the next whether it committed.
import { rest } from '../../../connectors/database/patience.js'
import { type Connection, stateOf } from '../../../connectors/postgres/connection.js'
import { WatershedError } from '../../../model/errors.js'
import type { Server } from './server.js'

const POLL_MS = 50
const IN_THE_FUTURE = '22023'

/** The id of the open transaction, once no crash can give it to another. */
export async function lastingIdOf(db: Connection, server: Server): Promise<string> {
  const id = (await db.value('SELECT pg_current_xact_id()'))!
  // Recovery counts on from the highest id in the log, and a later transaction's commit puts one there.
  await server.run((other) =>
    other.run(
      'BEGIN; SET LOCAL synchronous_commit = on; CREATE TEMPORARY TABLE watershed_flush () ON COMMIT DROP; COMMIT',
    ),
  )
  return id
}

/** Waits for one that is still open. If its process is frozen, the server soon ends it. */
export async function hasCommitted(db: Connection, id: string, { surroundings }: Server): Promise<boolean> {
  for (;;) {
    const status = await db.value('SELECT pg_xact_status($1)', [id]).catch((error) => {
      if (stateOf(error) === IN_THE_FUTURE) return 'aborted'
      throw error
    })
    if (status === undefined) {
      throw new WatershedError(
        `${surroundings.owner} was cut short so long ago that the server has forgotten whether its rows were written. ` +
          'Look at the table, and run the workflow afresh.',
      )
    }
    if (status !== 'in progress') return status === 'committed'
    await rest(POLL_MS, surroundings.signal)
  }
}
