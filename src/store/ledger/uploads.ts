import { randomUUID } from 'node:crypto'
import type { Backend, NewItem } from '../backend.js'

/** Loose blobs are deleted once their owner has been silent for so long, and are trusted for half of that. */
export const ABANDONED_MS = 24 * 60 * 60 * 1000

/** The bodies of one change that are too large for its commit. They are sent once, however often it is worked out. */
export class Uploads {
  /** One body may be given to several items, and each needs a blob of its own. */
  private readonly blobs = new Map<Uint8Array, string[]>()
  private sentAt = Number.POSITIVE_INFINITY
  readonly ids: string[] = []

  constructor(
    private readonly backend: Backend,
    private readonly owner: string,
  ) {}

  /** The items as a commit can carry them, or undefined if that took an upload, in which time has passed. */
  async slim(items: NewItem[], now: number): Promise<NewItem[] | undefined> {
    if (now - this.sentAt > ABANDONED_MS / 2) this.blobs.clear()
    const left = new Map([...this.blobs].map(([body, ids]) => [body, [...ids]]))
    const slim = items.map((item) => ({ ...item, body: left.get(item.body as Uint8Array)?.pop() ?? item.body }))
    const inline = slim.flatMap(({ body }) => (typeof body === 'string' ? [] : [body]))
    let room = this.backend.inlineBytesMax
    const large = inline
      .sort((a, b) => a.length - b.length)
      .filter(({ length }) => {
        room -= length
        return room < 0
      })
    if (large.length === 0) return slim
    const blobs = large.map((bytes) => ({ id: randomUUID(), bytes }))
    for (const { id } of blobs) this.ids.push(id)
    await this.backend.upload(this.owner, blobs)
    for (const { id, bytes } of blobs) this.blobs.set(bytes, [...(this.blobs.get(bytes) ?? []), id])
    this.sentAt = now
    return undefined
  }
}
