import type { IncomingMessage } from 'node:http'
import { bodyReadBefore } from './mounted.js'
import { Refusal } from './refusal.js'

const DEFAULT_BODY_BYTES = 16 * 1024 * 1024
/** Of the largest bodies, so many may be held at once. */
const BODIES_MAX = 8

/** Receives bodies, and bounds the bytes of each and of all that are held. */
export class Intake {
  private held = 0

  constructor(private readonly bytesMax = DEFAULT_BODY_BYTES) {}

  /** Bytes count as they come, since a length may be unknown, or announced and never sent. */
  async withBody<Result>(request: IncomingMessage, use: (body: Buffer) => Result): Promise<Awaited<Result>> {
    if (Number(request.headers['content-length']) > this.bytesMax) throw this.tooLarge()
    const chunks: Buffer[] = []
    let bytes = 0
    const take = (chunk: Buffer): void => {
      bytes += chunk.length
      this.held += chunk.length
      if (bytes > this.bytesMax) throw this.tooLarge()
      if (this.held > BODIES_MAX * Math.max(this.bytesMax, DEFAULT_BODY_BYTES))
        throw new Refusal(429, 'Too many writes are under way on this host. Try again.', { retryAfterSeconds: 1 })
      chunks.push(chunk)
    }
    try {
      if (request.readableEnded) take(bodyReadBefore(request))
      else await receive(request, take)
      return await use(chunks.length === 1 ? chunks[0]! : Buffer.concat(chunks.splice(0)))
    } finally {
      this.held -= bytes
    }
  }

  private tooLarge(): Refusal {
    const fact = `Nothing was written. A body may have ${this.bytesMax} bytes: split it, or raise --max-body.`
    return new Refusal(413, fact)
  }
}

/** After a refusal the rest is read and dropped: a client that is cut off while it sends never sees the answer. */
function receive(request: IncomingMessage, take: (chunk: Buffer) => void): Promise<void> {
  return new Promise((resolve, reject) => {
    const onData = (chunk: Buffer): void => {
      try {
        take(chunk)
      } catch (error) {
        request.off('data', onData)
        reject(error)
      }
    }
    const onClose = (): void => {
      if (!request.readableEnded) reject(new Refusal(400, 'Nothing was written: the body was cut off.'))
    }
    if (request.destroyed) onClose()
    else request.on('data', onData).on('end', resolve).on('close', onClose)
  })
}
