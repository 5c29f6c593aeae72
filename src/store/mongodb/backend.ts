import type { Backend, Blob, Commit, Item, Label, Lease, Look, Range, Span, Turn } from '../backend.js'
import { deleteLoose, looseOwners, putBlobs } from './blobs.js'
import { Connection } from './connection.js'
import type { Collections } from './format.js'
import { Head } from './head.js'
import { dropItems, listItems, readItems } from './items.js'
import { deleteSpills, INLINE_BYTES_MAX, PENDING_MAX, pack } from './recent.js'
import { Roller } from './roller.js'
import { forgetRows, lookSince } from './rows.js'
import { setUp } from './setup.js'
import { recordsByShard } from './shards.js'
import { Watchers } from './watchers.js'

const NO_COMMITS = { $literal: [] }

/** Importing this file loads the driver, so it is imported only for a MongoDB URL. */
export async function openMongoBackend(url: string, options: { create: boolean }): Promise<Backend> {
  const connection = new Connection(url)
  try {
    const { sharded } = await connection.call(() => setUp(connection, options.create))
    return new MongoBackend(connection, sharded)
  } catch (error) {
    await connection.close()
    throw error
  }
}

/**
 * Uses no transactions, since a process that froze inside one would hold all others up for a minute. A commit is one
 * update of the head, and is rolled forward into the other collections later. See docs/mongodb.md.
 */
class MongoBackend implements Backend {
  readonly remote = true
  readonly inlineBytesMax = INLINE_BYTES_MAX
  private readonly collections: Collections
  private readonly head: Head
  private readonly roller: Roller
  private readonly watchers: Watchers

  constructor(
    private readonly connection: Connection,
    private readonly sharded: boolean,
  ) {
    this.collections = connection.collections
    this.head = new Head(connection)
    this.roller = new Roller(connection, this.head)
    this.watchers = new Watchers(connection, sharded)
  }

  look(since: number, turn?: Turn): Promise<Look> {
    return this.connection.call(async () => {
      const hasTurn = turn !== undefined && (await this.head.takeTurn(turn))
      return { ...(await lookSince(this.connection, this.head, since)), hasTurn }
    })
  }

  async commit(commit: Commit): Promise<boolean> {
    if (commit.revision - this.head.applied > PENDING_MAX) await this.roller.roll()
    const { recent, bytes } = await this.connection.call(() => pack(this.collections, commit))
    if (!(await this.connection.call(() => this.head.append(recent, commit.writer)))) return false
    this.roller.committed(commit.revision, bytes)
    this.watchers.tell(commit.revision)
    return true
  }

  list(range: Range, countMax: number): Promise<Label[]> {
    return this.connection.call(() => listItems(this.connection, this.head, range, countMax))
  }

  read(range: Range, bytesMax: number): Promise<Item[]> {
    return this.connection.call(() => readItems(this.connection, this.head, range, bytesMax))
  }

  async drop(spans: Span[]): Promise<boolean> {
    if (spans.length === 0) return false
    const { connection } = this
    await this.roller.roll()
    return connection.call(() =>
      connection.inSession('causal', async (session) => {
        // So that a shard with a new primary shows all that has been rolled forward.
        await this.head.read(NO_COMMITS, session)
        return dropItems(this.collections, spans, session)
      }),
    )
  }

  upload(owner: string, blobs: Blob[]): Promise<void> {
    return this.connection.call(() => putBlobs(this.collections, blobs, { owner }))
  }

  async looseOwners(): Promise<{ owner: string; uploadedAt: number }[]> {
    await this.roller.roll()
    return this.connection.call(() => looseOwners(this.collections))
  }

  async dropLoose(owner: string, ids?: string[]): Promise<void> {
    if (ids?.length === 0) return
    // A commit whose answer was lost may still be on its way to a majority.
    await this.connection.call(() => this.head.catchUp())
    await this.roller.roll()
    await this.connection.call(() => deleteLoose(this.collections, owner, ids))
  }

  async renew(id: string, report: string, leaseMs: number): Promise<void> {
    const update = [{ $set: { report: { $literal: report }, expiresAt: { $add: ['$$NOW', leaseMs] } } }]
    await this.connection.call(() => this.collections.leases.updateOne({ _id: id }, update, { upsert: true }))
  }

  async leases(): Promise<Lease[]> {
    const leases = await this.connection.call(() => this.collections.leases.find().toArray())
    return leases.map(({ _id, expiresAt, report }) => ({ id: _id, expiresAt: expiresAt.getTime(), report }))
  }

  async dropLeases(ids: string[]): Promise<void> {
    await this.connection.call(() => this.collections.leases.deleteMany({ _id: { $in: ids } }))
  }

  async tidy(): Promise<boolean> {
    await this.roller.roll()
    return this.connection.call(async () => {
      const view = await this.head.read(NO_COMMITS)
      await deleteSpills(this.collections, view.applied, view.now)
      return forgetRows(this.collections, view)
    })
  }

  async shards(ranges: Range[]): Promise<Record<string, number>[] | undefined> {
    if (!this.sharded) return undefined
    await this.roller.roll()
    return this.connection.call(() => recordsByShard(this.connection, ranges))
  }

  watch(listener: (revision: number) => void): () => void {
    return this.watchers.add(listener)
  }

  close(): Promise<void> {
    this.watchers.stop()
    return this.connection.close()
  }
}
