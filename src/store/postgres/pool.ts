import { Unreachable, WatershedError } from '../../model/errors.js'
import type { Address } from './address.js'
import { Connection, type Request, type TextRow } from './connection.js'

/**
 * A few connections, opened when needed. Unlike the driver's pool, it lets calls queue for as long as the server
 * answers, and fails them all as soon as it does not.
 */
export class Pool {
  private readonly idle: Connection[] = []
  private readonly busy = new Set<Connection>()
  private readonly waiting: { resolve: () => void; reject: (error: Error) => void }[] = []
  private isClosed = false

  constructor(
    private readonly address: Address,
    private free: number,
  ) {}

  async send(request: Request): Promise<TextRow[]> {
    if (this.free > 0) this.free--
    else await new Promise<void>((resolve, reject) => this.waiting.push({ resolve, reject }))
    try {
      return await this.sendNow(request)
    } catch (error) {
      this.checkOpen()
      if (error instanceof Unreachable) {
        for (const { reject } of this.waiting.splice(0)) reject(error)
        // They are most likely dead too, and each would take seconds to prove it.
        for (const connection of this.idle.splice(0)) connection.close()
      }
      throw error
    } finally {
      const next = this.waiting.shift()
      if (next) next.resolve()
      else this.free++
    }
  }

  close(): void {
    this.isClosed = true
    for (const connection of [...this.idle.splice(0), ...this.busy]) connection.close()
  }

  private checkOpen(): void {
    if (this.isClosed) throw new WatershedError(`The store "${this.address.name}" is closed.`)
  }

  private async sendNow(request: Request): Promise<TextRow[]> {
    this.checkOpen()
    let used = this.idle.pop()
    while (used?.isBroken) used = this.idle.pop()
    const connection = used ?? new Connection(this.address)
    this.busy.add(connection)
    try {
      if (!used) await connection.open()
      const rows = await connection.send(request)
      this.idle.push(connection)
      return rows
    } catch (error) {
      connection.close()
      throw error
    } finally {
      this.busy.delete(connection)
    }
  }
}
