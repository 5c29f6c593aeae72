import type { Document } from 'mongodb'
import type { ReadContext } from '../../define/source.js'
import { cannotResume, type Yields } from '../database/reading.js'
import { type Connection, codeOf } from './connection.js'
import { type CollectionPosition, laterThanRead, type Place, positionOf } from './position.js'
import type { Selection } from './selection.js'
import { EXACT } from './values.js'

/** The server also ends a batch at 16 MiB. */
const BATCH_EVENTS = 4096
const AWAIT_MS = 500
/** A quiet collection's position must keep up with the oplog, which other collections roll on. */
const QUIET_YIELD_MS = 10_000
/** CappedPositionLost and ChangeStreamHistoryLost. */
const ROLLED_PAST = [136, 286]
const TOKEN_NOT_FOUND = 280

/** The changes since the first read. Each batch is yielded with the token that the server gives for its end. */
export async function* changes(
  { client, db, collection, info, title }: Connection,
  selection: Selection,
  place: Place,
  { name, signal }: ReadContext<CollectionPosition>,
  answered: () => void,
): Yields<CollectionPosition> {
  const { stretches, resumeToken } = place
  const [earliest] = stretches.map(({ at }) => at!).sort((a, b) => a.compare(b))
  const $changeStream = {
    ...(resumeToken ? { resumeAfter: resumeToken } : { startAtOperationTime: earliest }),
    fullDocument: selection.changes === 'inserts' ? 'default' : 'updateLookup',
  }
  const { collation } = info?.options ?? {}
  let command: Document = {
    aggregate: collection,
    pipeline: [{ $changeStream }, { $match: { $expr: laterThanRead(stretches) } }, ...selection.stages()],
    cursor: { batchSize: BATCH_EVENTS },
    // A change stream does not inherit it, and must compare ids and filter as the first read did.
    ...(collation && { collation }),
  }
  const session = client.startSession()
  for (let yieldedAt = performance.now(); !signal.aborted; ) {
    const { cursor } = await db.command(command, { ...EXACT, session }).catch((error) => {
      const code = codeOf(error) ?? 0
      if (code === TOKEN_NOT_FOUND) throw cannotResume(name, `the history of ${title} does not hold it`)
      if (!ROLLED_PAST.includes(code)) throw error
      throw cannotResume(name, `the oplog has rolled past it, so changes to ${title} are lost. Keep a longer oplog`)
    })
    answered()
    const batch: Document[] = cursor.firstBatch ?? cursor.nextBatch
    const events = batch.filter(({ operationType }) => operationType !== 'invalidate')
    const invalid = events.length < batch.length
    if (events.length > 0 || (!invalid && performance.now() - yieldedAt > QUIET_YIELD_MS)) {
      const position = positionOf({ ...place, resumeToken: invalid ? events.at(-1)!._id : cursor.postBatchResumeToken })
      yield {
        position,
        records: events.map((event) => selection.recordOfChange(event)).filter((record) => record !== undefined),
      }
      yieldedAt = performance.now()
    }
    if (invalid || !cursor.id) throw cannotResume(name, `${title} was dropped or renamed`)
    command = { getMore: cursor.id, collection, batchSize: BATCH_EVENTS, maxTimeMS: AWAIT_MS }
  }
}
