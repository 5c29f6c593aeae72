import type { FastifyReply, FastifyRequest } from 'fastify'
import { Refusal } from './refusal.js'

export const DEFAULT_BODY_BYTES = 16 * 1024 * 1024
/** Of the largest bodies, so many may be held at once. */
const BODIES_MAX = 8

/** Bounds the bytes of all bodies that are being received or written. */
export class BodyBudget {
  private held = 0

  constructor(readonly bytesMax: number) {}

  /** For the length of the request. A body of unknown length counts as the largest. */
  reserve({ headers }: FastifyRequest, reply: FastifyReply): void {
    const bytes = Number(headers['content-length'] ?? (headers['transfer-encoding'] ? this.bytesMax : 0))
    if (bytes > this.bytesMax) throw this.tooLarge()
    if (this.held + bytes > BODIES_MAX * Math.max(this.bytesMax, DEFAULT_BODY_BYTES))
      throw new Refusal(429, 'Too many writes are under way on this host. Try again.', { retryAfterSeconds: 1 })
    this.held += bytes
    reply.raw.once('close', () => {
      this.held -= bytes
    })
  }

  tooLarge(): Refusal {
    return new Refusal(
      413,
      `Nothing was written. A body may have ${this.bytesMax} bytes: split it, or raise --max-body.`,
    )
  }
}
