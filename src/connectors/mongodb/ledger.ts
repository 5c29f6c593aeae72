import { randomUUID } from 'node:crypto'
import { type ClientSession, type Collection, UUID } from 'mongodb'
import { type Entry, LEDGER, type Ledger, type Namesake, type Swap } from '../database/ledger.js'
import type { Connection } from './connection.js'

const READ_MS_MAX = 10_000

type Stored = Omit<Entry, 'id'> & { _id: string; target: string }

export class MongodbLedger implements Ledger {
  readonly title: string
  private readonly entries: Collection<Stored>

  constructor(
    private readonly connection: Connection,
    /** Of all the sink's transactions. */
    private readonly session: ClientSession,
  ) {
    this.title = `"${connection.db.databaseName}.${LEDGER}"`
    this.entries = connection.db.collection(LEDGER)
  }

  /** It names the session, for `evict`. */
  newHolder(): string {
    return `${randomUUID()} ${this.session.id!.id.toUUID()}`
  }

  /** Any weaker read could show a write that an election will undo, or miss one that it has kept. */
  async read(id: string): Promise<Entry | undefined> {
    const options = { readConcern: { level: 'linearizable' as const }, maxTimeMS: READ_MS_MAX }
    const stored = await this.entries.findOne({ _id: id }, options)
    return stored ? { ...stored, id } : undefined
  }

  async namesakes(sink: string): Promise<Namesake[]> {
    const found = this.entries.find({ sink, target: this.connection.collection }, { projection: { last: 0 } })
    return (await found.toArray()).map((stored) => ({ ...stored, id: stored._id }))
  }

  async create({ id, ...entry }: Entry): Promise<void> {
    const $setOnInsert = { ...entry, target: this.connection.collection }
    await this.entries.updateOne({ _id: id }, { $setOnInsert }, { upsert: true })
  }

  // A frozen instance's transaction would otherwise hold its documents for a minute. Users may kill their own sessions.
  async evict(holders: string[]): Promise<void> {
    const sessions = holders.flatMap((holder) => holder.split(' ').slice(1)).map((id) => ({ id: new UUID(id) }))
    // An empty list would kill all of the user's sessions.
    if (sessions.length > 0) await this.connection.client.db('admin').command({ killSessions: sessions })
  }

  async revoke(sink: string, holder: string): Promise<void> {
    await this.entries.updateMany({ sink, target: this.connection.collection }, { $set: { holder } })
  }

  /** With `session`, as part of its open transaction. */
  async swap({ from, to: { holder, writes, last } }: Swap, session?: ClientSession): Promise<boolean> {
    const { matchedCount } = await this.entries.updateOne(
      { _id: from.id, holder: from.holder, writes: from.writes },
      { $set: { holder, writes, last, target: this.connection.collection } },
      { session },
    )
    return matchedCount === 1
  }
}
