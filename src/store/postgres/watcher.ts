import type { Address } from './address.js'
import { Connection } from './connection.js'
import { transaction } from './sql.js'

/** A connection that only listens would never learn that the network has dropped it. */
const CHECK_MS = 10_000
/** Behind a pooler, LISTEN would stay with a session that is someone else's a moment later. */
const POOLED_POLL_MS = 50
const RETRY_MS_MIN = 100
const RETRY_MS_MAX = 2000

/** Hears of commits on a connection of its own, which is open while anyone listens. */
export class Watcher {
  private readonly listeners = new Set<{ listener: (revision: number) => void }>()
  private connection: Connection | undefined
  private timer: NodeJS.Timeout | undefined
  private retryMs = RETRY_MS_MIN
  private told = 0
  private isClosed = false

  constructor(
    private readonly address: Address,
    private readonly channel: string,
  ) {}

  watch(listener: (revision: number) => void): () => void {
    if (this.isClosed) return () => {}
    const entry = { listener }
    this.listeners.add(entry)
    if (this.listeners.size === 1) void this.connect()
    return () => {
      if (this.listeners.delete(entry) && this.listeners.size === 0) this.disconnect()
    }
  }

  close(): void {
    this.isClosed = true
    this.listeners.clear()
    this.disconnect()
  }

  private async connect(): Promise<void> {
    const connection = new Connection(this.address)
    this.connection = connection
    connection.onBreak = () => this.retry(connection)
    connection.onNotification = (payload) => this.tell(Number(payload))
    try {
      await connection.open()
      if (!connection.isPooled) await connection.send({ text: `LISTEN ${this.channel}` })
    } catch {
      return this.retry(connection)
    }
    await this.check(connection)
  }

  /** Also makes up for what was announced while nothing listened. */
  private async check(connection: Connection): Promise<void> {
    const text = transaction(this.address.schema, 'SELECT revision FROM head')
    const rows = await connection.send({ text }).catch(() => this.retry(connection))
    if (!rows || connection !== this.connection) return
    this.retryMs = RETRY_MS_MIN
    this.timer = setTimeout(() => this.check(connection), connection.isPooled ? POOLED_POLL_MS : CHECK_MS)
    this.tell(Number(rows[0]?.[0]))
  }

  /** Quietly: a fault that lasts is reported by the next call to the store. */
  private retry(failed: Connection): void {
    if (failed !== this.connection) return
    this.disconnect()
    this.timer = setTimeout(() => this.connect(), this.retryMs)
    this.retryMs = Math.min(2 * this.retryMs, RETRY_MS_MAX)
  }

  private disconnect(): void {
    clearTimeout(this.timer)
    this.connection?.close()
    this.connection = undefined
  }

  private tell(revision: number): void {
    if (!Number.isSafeInteger(revision) || revision === this.told) return
    this.told = revision
    // Later, so that a listener that throws does not do so inside the driver.
    for (const entry of this.listeners) queueMicrotask(() => this.listeners.has(entry) && entry.listener(revision))
  }
}
