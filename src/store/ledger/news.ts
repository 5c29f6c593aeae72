import type { Clock } from '../../model/clock.js'
import type { Backend } from '../backend.js'
import type { Appended } from '../store.js'

/** Behind the database's own wake-ups, which a connection pooler or a broken connection may swallow. */
const POLL_MS = 1000

type Listener = (change: { outside: boolean }) => void

/** Tells listeners of commits, and tells this writer's own from those of others. */
export class News {
  /** The latest revision that is known to exist. */
  heard = 0
  private told = 0
  private committing = false
  private readonly listeners = new Set<{ listener: Listener }>()
  private readonly followers = new Set<{ listener(appended: Appended[]): void }>()
  private stopWatching: (() => void) | undefined

  constructor(
    private readonly backend: Backend,
    private readonly clock: Clock,
    private readonly look: () => Promise<unknown>,
  ) {}

  listen(listener: Listener): () => void {
    const entry = { listener }
    this.listeners.add(entry)
    this.stopWatching ??= this.watch()
    return () => {
      this.listeners.delete(entry)
      if (this.listeners.size === 0) this.stop()
    }
  }

  follow(listener: (appended: Appended[]) => void): () => void {
    const entry = { listener }
    this.followers.add(entry)
    return () => void this.followers.delete(entry)
  }

  /** Followers hear before the writer does, who may then free the bytes. */
  appended(appended: Appended[]): void {
    if (appended.length > 0) for (const { listener } of this.followers) queueMicrotask(() => listener(appended))
  }

  hear(revision: number): void {
    this.heard = Math.max(this.heard, revision)
    if (this.committing || this.heard <= this.told) return
    this.told = this.heard
    this.tell(true)
  }

  /** The database has been put back to an earlier state. */
  rewind(revision: number): void {
    this.heard = this.told = revision
    this.tell(true)
  }

  /** Holds news back until it is known whose the revision is. */
  async during(revision: number, commit: () => Promise<boolean>): Promise<boolean> {
    this.committing = true
    try {
      const landed = await commit()
      if (landed) {
        this.told = Math.max(this.told, revision)
        this.tell(false)
      }
      return landed
    } finally {
      this.committing = false
      this.hear(0)
    }
  }

  stop(): void {
    this.listeners.clear()
    this.stopWatching?.()
    this.stopWatching = undefined
  }

  private tell(outside: boolean): void {
    // Later, so that a listener that throws cannot fail a commit.
    for (const entry of this.listeners) queueMicrotask(() => this.listeners.has(entry) && entry.listener({ outside }))
  }

  private watch(): () => void {
    const unwatch = this.backend.watch((revision) => this.hear(revision))
    let cancel: (() => void) | undefined
    let looking = false
    const poll = (): void => {
      cancel = this.clock.after(POLL_MS, poll)
      if (looking) return
      looking = true
      // A fault that lasts is reported by the next call.
      void this.look()
        .catch(() => {})
        .then(() => {
          looking = false
        })
    }
    if (this.backend.remote) cancel = this.clock.after(POLL_MS, poll)
    return () => {
      unwatch()
      cancel?.()
    }
  }
}
