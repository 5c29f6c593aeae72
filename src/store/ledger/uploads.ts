import { randomUUID } from 'node:crypto'
import type { Backend, Blob, NewItem } from '../backend.js'

/** Loose blobs are deleted once their owner has been silent for so long, and are trusted for half of that. */
export const ABANDONED_MS = 24 * 60 * 60 * 1000

/** The bodies of one change that are too large for its commit. They are sent once, however often it is worked out. */
export class Uploads {
  private blobs: Blob[] = []
  private sentAt = Number.POSITIVE_INFINITY
  readonly ids: string[] = []

  constructor(
    private readonly backend: Backend,
    private readonly owner: string,
  ) {}

  /** The items as a commit can carry them, or undefined if that took an upload, in which time has passed. */
  async slim(items: NewItem[], now: number): Promise<NewItem[] | undefined> {
    if (now - this.sentAt > ABANDONED_MS / 2) this.blobs = []
    // Each blob goes to one item. A body that the change itself makes is a new object each time.
    const left = [...this.blobs]
    const slim = items.map((item) => {
      const { body } = item
      const isSame = ({ bytes }: Blob): boolean =>
        bytes === body ||
        (typeof body !== 'string' && bytes.length === body.length && Buffer.compare(bytes, body) === 0)
      const index = left.findIndex(isSame)
      return index < 0 ? item : { ...item, body: left.splice(index, 1)[0]!.id }
    })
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
    this.blobs = [...this.blobs, ...blobs]
    this.sentAt = now
    return undefined
  }
}
