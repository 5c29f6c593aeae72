import type { CollectionInfo } from 'mongodb'
import type { Address } from '../../../connectors/database/address.js'
import { Patience } from '../../../connectors/database/patience.js'
import { addressOf, type Connection, connect, passes } from '../../../connectors/mongodb/connection.js'
import type { MongodbCollection } from '../../../define/collection.js'
import type { Surroundings } from '../contract.js'

/** A sort or an index may take hours. The driver's heartbeats still notice a server that has gone. */
const NO_TIME_LIMIT = { socketTimeoutMS: 0 }
const HOSTS = /^(mongodb:\/\/(?:[^/?#]*@)?)([^/?#]*)/

/** Undefined for a view, and for a collection that is not there. */
export function uuidOf(info: CollectionInfo | undefined): string | undefined {
  return info?.info?.uuid?.toString('hex')
}

/** The way to a collection's server. It connects when first used, and waits out the faults that pass. */
export class Link {
  readonly address: Address
  private opening: Promise<Connection> | undefined
  private closed = false
  private readonly stop = (): void => void this.close()

  constructor(
    readonly definition: MongodbCollection,
    readonly surroundings: Surroundings,
  ) {
    this.address = addressOf(surroundings.owner, definition.mongodb, 'mongodb')
    surroundings.signal.addEventListener('abort', this.stop)
  }

  /** `work` may be called again, so it must do no harm twice. */
  async run<Result>(work: (connection: Connection) => Promise<Result>): Promise<Result> {
    const patience = this.patience()
    for (;;) {
      try {
        return await work(await this.connection())
      } catch (error) {
        await patience.after(error)
      }
    }
  }

  patience(): Patience {
    return new Patience(this.address, (error) => !this.closed && passes(error), this.surroundings)
  }

  async connection(): Promise<Connection> {
    this.surroundings.signal.throwIfAborted()
    if (this.closed) throw new Error('It was closed')
    this.opening ??= this.open().catch((error) => {
      this.opening = undefined
      throw error
    })
    return this.opening
  }

  /** For what costs speed and leaves the result as it is. */
  warn(undone: string, because: unknown): void {
    const reason = because instanceof Error ? this.address.withoutSecrets(because.message) : because
    this.surroundings.log.warn(`${this.surroundings.owner} ${undone}: ${reason}`)
  }

  async close(): Promise<void> {
    this.closed = true
    this.surroundings.signal.removeEventListener('abort', this.stop)
    await (await this.opening?.catch(() => undefined))?.close()
  }

  private open(): Promise<Connection> {
    return connect(this.address, this.definition, {}, NO_TIME_LIMIT)
  }

  /**
   * A connection of its own to just one of the URL's routers, or undefined if there is no choice of them.
   * A cursor lives in one router, but the driver sends each plain command to any.
   */
  async toOneRouter({ client, db, sharded }: Connection): Promise<Connection | undefined> {
    const { hosts, srvHost } = client.options
    if (!sharded || hosts.length < 2) return undefined
    if (srvHost) return connect(this.address, this.definition, {}, { ...NO_TIME_LIMIT, srvMaxHosts: 1 })
    let answering = String(hosts[0])
    client.once('connectionCheckedOut', ({ address }) => (answering = address))
    await db.command({ ping: 1 })
    const url = this.address.url.replace(HOSTS, (_, start) => start + answering)
    return connect(addressOf(this.address.owner, url), this.definition, {}, NO_TIME_LIMIT)
  }
}
