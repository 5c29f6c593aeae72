import type { ClientSession, Document } from 'mongodb'
import { WatershedError } from '../../model/errors.js'
import type { Turn } from '../backend.js'
import { type Connection, readingIn } from './connection.js'
import { checkFormat, FORMAT, type Recent, THE_HEAD } from './format.js'

// The rows of the last few commits stay after they are rolled forward, so that a look just behind is still one read.
const KEPT_COMMITS = 8
const KEPT_BYTES_MAX = 8 << 10

export interface HeadView {
  format: number
  revision: number
  applied: number
  now: Date
  recent: Recent[]
}

/** An expression for the head's commits after a revision, each as `shape` makes it from `$$this`. */
export function recentAfter(revision: number | '$applied', shape: Document = {}): Document {
  const input = { $filter: { input: '$recent', cond: { $gt: ['$$this.revision', revision] } } }
  return { $map: { input, in: { revision: '$$this.revision', spill: '$$this.spill', ...shape } } }
}

/** The one document that decides what has been committed. Each change to it is a single conditional update. */
export class Head {
  /** As last heard, so never more than the truth. */
  applied = 0
  private revision = 0
  private doubtsSettled = 0

  constructor(private readonly connection: Connection) {}

  /** `recent` is an expression for those commits, and those parts of them, that are wanted. */
  async read(recent: Document, session?: ClientSession): Promise<HeadView> {
    const known = this.revision
    if (this.doubtsSettled !== this.connection.doubts) await this.catchUp()
    let view = await this.fetch(recent, session)
    if (view.revision < known) {
      // Either the server is behind, or the database was restored.
      await this.catchUp()
      view = await this.fetch(recent, session)
      this.revision = view.revision
    }
    this.revision = Math.max(this.revision, view.revision)
    this.applied = view.applied
    return view
  }

  /** Waits until reads show every commit that the primary has taken, and fails if it is the primary no longer. */
  async catchUp(): Promise<void> {
    const { doubts, collections } = this.connection
    await collections.head.findOne(THE_HEAD, {
      projection: { _id: 1 },
      readConcern: { level: 'linearizable' },
      maxTimeMS: 8000,
    })
    this.doubtsSettled = doubts
  }

  async append(recent: Recent, writer: string): Promise<boolean> {
    const { revision } = recent
    const { matchedCount } = await this.connection.collections.head.updateOne(
      { ...openTo(writer), revision: revision - 1 },
      { $set: { revision }, $push: { recent }, $unset: { turn: true } },
    )
    if (matchedCount > 0) this.revision = Math.max(this.revision, revision)
    return matchedCount > 0
  }

  /** The only write that waits for no disk: a turn that is lost does no harm. */
  async takeTurn({ writer, ms }: Turn): Promise<boolean> {
    const update = [{ $set: { turn: { writer: { $literal: writer }, until: { $add: ['$$NOW', ms] } } } }]
    const options = { projection: { revision: 1 }, writeConcern: { w: 1, journal: false } }
    const found = await this.connection.collections.head.findOneAndUpdate(openTo(writer), update, options)
    // The next read then waits for the commit before the turn, if that has not yet reached a majority.
    if (found) this.revision = Math.max(this.revision, found.revision)
    return found !== null
  }

  /** Says that the commits up to a revision have been rolled forward. */
  async advance(applied: number): Promise<void> {
    const isPending = { $gt: ['$$this.revision', applied] }
    const isKept = [
      { $gt: ['$$this.revision', applied - KEPT_COMMITS] },
      { $not: '$$this.spill' },
      { $lte: [{ $binarySize: '$$this.rows' }, KEPT_BYTES_MAX] },
    ]
    const input = { $filter: { input: '$recent', cond: { $or: [isPending, { $and: isKept }] } } }
    const recent = {
      $map: { input, in: { $cond: [isPending, '$$this', { revision: '$$this.revision', rows: '$$this.rows' }] } },
    }
    await this.connection.collections.head.updateOne(
      { ...THE_HEAD, format: FORMAT, applied: { $lt: applied }, revision: { $gte: applied } },
      [{ $set: { applied, recent } }],
    )
    this.applied = applied
  }

  private async fetch(recent: Document, session?: ClientSession): Promise<HeadView> {
    const { collections, store } = this.connection
    const projection = { format: 1, revision: 1, applied: 1, now: '$$NOW', recent }
    const view = await collections.head.findOne<HeadView>(THE_HEAD, { projection, ...readingIn(session) })
    if (!view)
      throw new WatershedError(`The store "${store}" has been deleted. Restore it, or start again to make a new one.`)
    checkFormat(store, view.format)
    return view
  }
}

/** Matches the head unless another writer has the turn. With no turn, `until` is missing and so before any date. */
function openTo(writer: string): Document {
  const $expr = { $or: [{ $lte: ['$turn.until', '$$NOW'] }, { $eq: ['$turn.writer', { $literal: writer }] }] }
  return { ...THE_HEAD, format: FORMAT, $expr }
}
