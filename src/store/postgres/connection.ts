import type { Socket } from 'node:net'
import pg from 'pg'
import { UsageError } from '../../model/errors.js'
import type { Address } from './address.js'
import { explain, NO_TLS, onStandby } from './failures.js'
import type { TlsChoice } from './tls.js'

const VERSION_MIN = 15
const SILENT_SECONDS_MAX = 8
/** Nothing is heard while a request is on its way, so a large one is given time for a link as slow as this. */
const BYTES_PER_SECOND_MIN = 500_000
const KEEPALIVE_MS = 10_000
// Whatever parsers the user's own code has given the driver.
const AS_TEXT = { getTypeParser: () => (text: string) => text } as pg.CustomTypesConfig

/** Each value as the server writes it. */
export type TextRow = (string | null)[]

export interface Request {
  text: string
  values?: (string | number | Uint8Array)[]
  /** Gets each message of a COPY. The bytes are only lent. */
  onCopy?: (message: Buffer) => void
}

/** One connection, for one request at a time. It is of no more use after any failure. */
export class Connection {
  /** A pooler or a proxy stands in between, so the next request may go to another session. */
  isPooled = false
  isBroken = false
  onNotification?: (payload: string) => void
  onBreak?: () => void
  private client: pg.Client | undefined
  private isIdle = false

  constructor(private readonly address: Address) {}

  async open(): Promise<void> {
    const { name } = this.address
    await this.connect(this.address.tls)
    const [facts] = await this.send({
      text: `SELECT current_setting('server_version_num'), current_setting('server_encoding'), pg_is_in_recovery(), pg_backend_pid()`,
    })
    const [versionNumber, encoding, isStandby, processId] = facts!
    const version = Math.floor(Number(versionNumber) / 10_000)
    if (version < VERSION_MIN) {
      throw new UsageError(`The store "${name}" is on PostgreSQL ${version}. Use version ${VERSION_MIN} or later.`)
    }
    if (encoding !== 'UTF8') {
      throw new UsageError(`The store "${name}" is in a database with the encoding ${encoding}. Use one with UTF8.`)
    }
    if (isStandby === 't') throw onStandby(name)
    this.isPooled = Number(processId) !== Reflect.get(this.client!, 'processID')
  }

  /** Gives the rows of the last statement that has columns. */
  async send({ text, values = [], onCopy }: Request): Promise<TextRow[]> {
    const client = this.client!
    const copy = ({ chunk }: { chunk: Buffer }): void => {
      try {
        onCopy?.(chunk)
      } catch (error) {
        this.socket.destroy(error as Error)
      }
    }
    const size = values.reduce<number>(
      (sum, value) => sum + (typeof value === 'number' ? 0 : value.length),
      text.length,
    )
    client.connection.on('copyData', copy)
    try {
      const results = await this.unlessSilent(client.query<TextRow>({ text, values, rowMode: 'array' }), size)
      return [results].flat().findLast(({ fields }) => fields.length > 0)?.rows ?? []
    } catch (error) {
      this.close()
      throw explain(error, this.address.name)
    } finally {
      client.connection.off('copyData', copy)
    }
  }

  /** Never waits for the server, which may be out of reach. */
  close(): void {
    this.isBroken = true
    if (!this.client) return
    if (this.isIdle) void this.client.end()
    this.socket.destroy()
  }

  private get socket(): Socket {
    return this.client!.connection.stream as Socket
  }

  private async connect([ssl, ...others]: TlsChoice[]): Promise<void> {
    try {
      this.client = new pg.Client({
        ...this.address.login,
        ssl,
        types: AS_TEXT,
        keepAlive: true,
        keepAliveInitialDelayMillis: KEEPALIVE_MS,
      })
      const { client } = this
      client.on('notification', ({ payload = '' }) => this.onNotification?.(payload))
      client.on('error', () => {
        if (client !== this.client) return
        this.close()
        this.onBreak?.()
      })
      await this.unlessSilent(client.connect(), 0)
    } catch (error) {
      if (this.client) this.socket.destroy()
      // 28000: pg_hba.conf has no line for a connection of this kind.
      const { code, message } = error as pg.DatabaseError
      if (this.isBroken || others.length === 0 || (message !== NO_TLS && code !== '28000')) {
        throw explain(error, this.address.name)
      }
      await this.connect(others).catch((second: Error) => {
        throw second.message.includes(NO_TLS) ? explain(error, this.address.name) : second
      })
    }
  }

  /** Counts ticks, not time, so that the server is not blamed for a pause of this process. */
  private async unlessSilent<Result>(answer: Promise<Result>, sentBytes: number): Promise<Result> {
    const secondsMax = SILENT_SECONDS_MAX + Math.floor(sentBytes / BYTES_PER_SECOND_MIN)
    let [seconds, heard] = [0, this.socket.bytesRead]
    const timer = setInterval(() => {
      seconds = this.socket.bytesRead === heard ? seconds + 1 : 0
      heard = this.socket.bytesRead
      if (seconds >= secondsMax) this.socket.destroy(new Error(`no answer for ${seconds} seconds`))
    }, 1000)
    this.isIdle = false
    try {
      const result = await answer
      this.isIdle = true
      return result
    } finally {
      clearInterval(timer)
      // The timer keeps the process alive during a request, and nothing does between them.
      this.socket.unref()
    }
  }
}
