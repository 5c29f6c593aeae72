import { blobsOf, keepBlobs } from './blobs.js'
import type { Connection } from './connection.js'
import { type Head, recentAfter } from './head.js'
import { putItems } from './items.js'
import { unpack } from './recent.js'
import { putRows } from './rows.js'

const ROLL_EVERY_COMMITS = 16
const ROLL_EVERY_BYTES = 128 << 10

/**
 * Rolls commits forward: copies them from the head to the collections, and then takes them out of the head.
 * Any number of processes may do so at once, and each may stop at any point or go on long after.
 */
export class Roller {
  private running: Promise<unknown> = Promise.resolve()
  private waiting: Promise<void> | undefined
  private bytes = 0

  constructor(
    private readonly connection: Connection,
    private readonly head: Head,
  ) {}

  /** The revision picks one writer among many. A failure is left to whoever next needs the roll. */
  committed(revision: number, bytes: number): void {
    this.bytes += bytes
    if (revision % ROLL_EVERY_COMMITS === 0 || this.bytes >= ROLL_EVERY_BYTES) this.roll().catch(() => {})
  }

  /** Resolves when all commits that were made before the call have been rolled forward. */
  roll(): Promise<void> {
    this.waiting ??= this.running.then(() => {
      this.waiting = undefined
      const rolled = this.connection.call(() => this.rollOnce())
      this.running = rolled.catch(() => {})
      return rolled
    })
    return this.waiting
  }

  private async rollOnce(): Promise<void> {
    const { connection, head } = this
    const { collections } = connection
    this.bytes = 0
    const { revision, now, changes } = await connection.inSession('causal', async (session) => {
      const view = await head.read(recentAfter('$applied', { rows: '$$this.rows', items: '$$this.items' }), session)
      return { ...view, changes: await unpack(connection, view.recent, session) }
    })
    if (changes.length === 0) return
    await Promise.all([
      putRows(collections, changes, now),
      putItems(collections, changes, now),
      keepBlobs(collections, blobsOf(changes.flatMap(({ items }) => items))),
    ])
    await head.advance(revision)
  }
}
