import { type ClientSession, type Document, MongoServerError } from 'mongodb'
import { ValueError } from '../../model/errors.js'
import type { AnyRecord } from '../../records/record.js'
import type { Refusals } from '../database/ahead.js'
import { latestOf } from '../database/latest.js'
import type { Seal } from '../database/ledger.js'
import type { Connection } from './connection.js'
import { type Layout, type Statement, statementOf } from './encode.js'
import type { MongodbLedger } from './ledger.js'

const RECORDS_MIN = 32
const RECORDS_MAX = 16_384
/** Far from what a command may carry, and from what a transaction may keep in the server's cache. */
const BYTES_MAX = 4 << 20
const COMMIT_MS_MAX = 30_000

// The faults that a record brings on itself. Any other fails the sink, which loses nothing.
// biome-ignore format: a line for each kind
const REFUSED = new Set([
  11000, 121, // a unique index, the validator
  2, 9, 14, 15, 28, 40, 52, 53, 54, 55, 56, 57, 66, // a value, a name or an _id
  10334, 17280, 17419, 17420, // the size
  61, 171, 16746, 16755, 16756, 16766, 17261, 17262, // what a shard key or an index cannot take
])

/**
 * A refused write aborts its whole transaction, and MongoDB has no savepoints. So the transaction is tried again
 * without that record and ends soon after it, and the next starts small: the work stays linear in the records.
 */
export class Transactions {
  private recordsMax = RECORDS_MAX

  constructor(
    private readonly connection: Connection,
    private readonly session: ClientSession,
    private readonly ledger: MongodbLedger,
    private readonly layout: Layout,
  ) {}

  async write(records: AnyRecord[], seal: Seal): Promise<boolean> {
    const { session } = this
    const refusals: Refusals = new Map()
    let { statements, count } = this.statementsOf(records, refusals)
    let sent = latestOf(statements)
    // A router sends ordered writes to one shard at a time, mostly one by one.
    const keys = sent.flatMap(({ key }) => key ?? [])
    let ordered = !this.connection.sharded || new Set(keys).size < keys.length
    this.recordsMax = Math.min(2 * this.recordsMax, RECORDS_MAX)
    for (;;) {
      session.startTransaction({
        readConcern: { level: 'local' },
        writeConcern: { w: 'majority', journal: true },
        maxCommitTimeMS: COMMIT_MS_MAX,
      })
      const refused = await this.send(sent, ordered)
      if (refused === undefined) break
      await session.abortTransaction()
      const { index } = sent[refused.place]!
      count = Math.min(count, index + (refused.place < RECORDS_MIN ? RECORDS_MIN : 1))
      this.recordsMax = Math.max(RECORDS_MIN, count)
      // Otherwise it may have failed only for want of a change that was left out, or that came after it.
      if (ordered && sent.length === statements.length) refusals.set(index, refused.reason)
      ordered = true
      sent = statements = statements.filter((each) => each.index < count && !refusals.has(each.index))
    }
    const within = new Map([...refusals].filter(([index]) => index < count))
    const held = await this.ledger.swap(seal(count, within), session)
    await (held ? session.commitTransaction() : session.abortTransaction())
    return held
  }

  /** For as many of the first records as fit in a transaction. */
  private statementsOf(records: AnyRecord[], refusals: Refusals): { statements: Statement[]; count: number } {
    const statements: Statement[] = []
    let count = 0
    for (let bytes = 0; count < Math.min(records.length, this.recordsMax); count++) {
      try {
        const statement = statementOf(records[count]!, count, this.layout)
        bytes += statement.bytes
        if (bytes > BYTES_MAX && count > 0) break
        statements.push(statement)
      } catch (error) {
        if (!(error instanceof ValueError)) throw error
        refusals.set(count, error.message)
      }
    }
    return { statements, count }
  }

  /** Gives the first that was refused. */
  private async send(
    statements: Statement[],
    ordered: boolean,
  ): Promise<{ place: number; reason: string } | undefined> {
    if (statements.length === 0) return undefined
    const { db, collection, title } = this.connection
    const bodies = statements.map(({ body }) => body)
    const command =
      this.layout.key.length > 0 ? { update: collection, updates: bodies } : { insert: collection, documents: bodies }
    const answer = await db.command({ ...command, ordered }, { session: this.session })
    const faults: Document[] = answer.writeErrors ?? []
    if (faults.length === 0) return undefined
    const fault = faults.find(({ code }) => REFUSED.has(code))
    if (fault === undefined) throw new MongoServerError(faults[0]!)
    const details = fault.errInfo?.details ? ` ${JSON.stringify(fault.errInfo.details)}` : ''
    const reason = `The${title.slice('the'.length)} refused the record (${fault.code}): ${fault.errmsg}.${details}`
    return { place: fault.index, reason }
  }
}
