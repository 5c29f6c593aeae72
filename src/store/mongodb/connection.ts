import { setTimeout as sleep } from 'node:timers/promises'
import {
  type ClientSession,
  type Db,
  type FindOptions,
  MongoClient,
  type MongoClientOptions,
  ReadConcern,
} from 'mongodb'
import { reportOf, Unreachable, UsageError, WatershedError } from '../../model/errors.js'
import { withoutSecrets } from '../url.js'
import { explain, scrub } from './failures.js'
import { type Collections, collectionsOf } from './format.js'

/** The URL may set others. A transfer may take any time, since the socket's limit is on silence. */
const DEFAULTS: MongoClientOptions = {
  appName: 'watershed',
  connectTimeoutMS: 5000,
  serverSelectionTimeoutMS: 5000,
  socketTimeoutMS: 10_000,
  waitQueueTimeoutMS: 10_000,
  heartbeatFrequencyMS: 5000,
  maxPoolSize: 12,
  maxIdleTimeMS: 60_000,
}

/** A failure that comes sooner is a broken connection or a new primary, which is worth another try. */
const QUICK_FAILURE_MS = 2000
const FIRST_PAUSE_MS = 20
const CLOSE_MS_MAX = 1000

/** Options for a read. The driver writes a session's time into the read concern, so that must not be a shared one. */
export function readingIn(session?: ClientSession): Pick<FindOptions, 'session' | 'readConcern'> {
  return { session, readConcern: { level: session?.snapshotEnabled ? 'snapshot' : 'majority' } }
}

/** A client that keeps to one database, reads and writes durably, and fails with our errors. */
export class Connection {
  /** Fit for messages. */
  readonly store: string
  readonly client: MongoClient
  readonly db: Db
  readonly collections: Collections
  /** The server may have changed, and a new primary takes a moment to show all that the old one acknowledged. */
  doubts = 1
  private closing: Promise<void> | undefined
  readonly #url: string

  constructor(url: string) {
    this.#url = url
    this.store = withoutSecrets(url)
    try {
      const given = new Set([...new URLSearchParams(url.split('?')[1]).keys()].map((name) => name.toLowerCase()))
      const defaults = Object.fromEntries(Object.entries(DEFAULTS).filter(([name]) => !given.has(name.toLowerCase())))
      // Every call can be repeated as it is. The driver's retries would add a write to each, and double each timeout.
      this.client = new MongoClient(url, {
        ...defaults,
        retryWrites: false,
        retryReads: false,
        readPreference: 'primary',
      })
      this.db = this.client.db(/\/\/[^/?]*\/[^?]/.test(url) ? this.client.options.dbName : 'watershed', {
        writeConcern: { w: 'majority', journal: true, wtimeoutMS: 8000 },
        readConcern: new ReadConcern('majority'),
        readPreference: 'primary',
        promoteBuffers: true,
        promoteLongs: true,
        promoteValues: true,
        useBigInt64: false,
        raw: false,
      })
    } catch (error) {
      throw new UsageError(
        `The URL of the store "${this.store}" is not valid (${scrub(reportOf(error).message, url)}). Write it as mongodb://user:password@host:27017/database, with each of : / ? # [ ] @ % in the user and the password percent-encoded.`,
      )
    }
    this.collections = collectionsOf(this.db)
    this.client.on('error', () => {})
    this.client.on('serverDescriptionChanged', ({ previousDescription, newDescription }) => {
      if (previousDescription.type !== newDescription.type) this.doubts++
    })
  }

  get closed(): boolean {
    return this.closing !== undefined
  }

  /** `work` must be safe to repeat. */
  async call<Result>(work: () => Promise<Result>): Promise<Result> {
    const startedAt = performance.now()
    for (let pauseMs = FIRST_PAUSE_MS; !this.closed; pauseMs *= 4) {
      try {
        return await work()
      } catch (thrown) {
        if (this.closed) break
        this.doubts++
        const error = explain(thrown, this.#url)
        if (!(error instanceof Unreachable) || performance.now() - startedAt + pauseMs > QUICK_FAILURE_MS) throw error
        await sleep(pauseMs)
      }
    }
    throw new WatershedError(`The store "${this.store}" is closed.`)
  }

  /** Each read in it sees at least what those before it saw, on whichever shard. In a snapshot it sees the same. */
  async inSession<Result>(
    kind: 'causal' | 'snapshot',
    work: (session: ClientSession) => Promise<Result>,
  ): Promise<Result> {
    const session = this.client.startSession(kind === 'snapshot' ? { snapshot: true } : { causalConsistency: true })
    try {
      return await work(session)
    } finally {
      await session.endSession()
    }
  }

  close(): Promise<void> {
    this.closing ??= this.hangUp()
    return this.closing
  }

  /** The driver says goodbye to the server first, which a silent one would make us wait for. */
  private async hangUp(): Promise<void> {
    const { topology } = this.client as { topology?: { closeCheckedOutConnections?(): void; close?(): void } }
    let timer: NodeJS.Timeout | undefined
    const late = new Promise<void>((resolve) => {
      timer = setTimeout(() => {
        topology?.closeCheckedOutConnections?.()
        topology?.close?.()
        resolve()
      }, CLOSE_MS_MAX)
    })
    await Promise.race([this.client.close().catch(() => {}), late])
    clearTimeout(timer)
  }
}
