import { setTimeout as sleep } from 'node:timers/promises'
import type { ChangeStream } from 'mongodb'
import type { Connection } from './connection.js'
import { type HeadDocument, THE_HEAD } from './format.js'

const REOPEN_MS = 500
/** Well under the socket's limit on silence. */
const AWAIT_MS = 2000
const POLL_MS_MIN = 10
const POLL_MS_MAX = 100

const REVISION = 'updateDescription.updatedFields.revision'

/** Tells listeners of commits, and follows the head for as long as there are any. */
export class Watchers {
  private readonly listeners = new Set<{ hear: (revision: number) => void }>()
  private following: AbortController | undefined
  private told = 0

  constructor(
    private readonly connection: Connection,
    private readonly sharded: boolean,
  ) {}

  add(hear: (revision: number) => void): () => void {
    const listener = { hear }
    this.listeners.add(listener)
    if (!this.following) {
      this.following = new AbortController()
      void this.follow(this.following.signal)
    }
    return () => {
      if (this.listeners.delete(listener) && this.listeners.size === 0) this.stop()
    }
  }

  tell(revision: number): void {
    if (revision <= this.told) return
    this.told = revision
    for (const { hear } of this.listeners) hear(revision)
  }

  stop(): void {
    this.listeners.clear()
    this.following?.abort()
    this.following = undefined
  }

  /** Starts afresh after any failure. Only the latest revision matters, so there is nothing to resume. */
  private async follow(signal: AbortSignal): Promise<void> {
    while (!signal.aborted && !this.connection.closed) {
      this.told = 0
      await (this.sharded ? this.poll(signal) : this.stream(signal)).catch(() => {})
      await sleep(REOPEN_MS, undefined, { signal }).catch(() => {})
    }
  }

  private async stream(signal: AbortSignal): Promise<void> {
    const pipeline = [{ $match: { [REVISION]: { $exists: true } } }, { $project: { revision: `$${REVISION}` } }]
    const changes: ChangeStream<HeadDocument, { revision: number }> = this.connection.collections.head.watch(pipeline, {
      maxAwaitTimeMS: AWAIT_MS,
    })
    const close = (): Promise<void> => changes.close().catch(() => {})
    signal.addEventListener('abort', close)
    try {
      // Only once the stream is open does a read of the head leave no gap before it.
      changes.once('resumeTokenChanged', () => this.ask().catch(() => {}))
      for await (const { revision } of changes) this.tell(revision)
    } finally {
      signal.removeEventListener('abort', close)
      await close()
    }
  }

  /** A router holds a change back until every shard has written something later, which an idle one does every 10 s. */
  private async poll(signal: AbortSignal): Promise<void> {
    for (let waitMs = POLL_MS_MIN; ; ) {
      const before = this.told
      await this.ask()
      waitMs = this.told > before ? POLL_MS_MIN : Math.min(1.2 * waitMs, POLL_MS_MAX)
      await sleep(waitMs, undefined, { signal })
    }
  }

  private async ask(): Promise<void> {
    const head = await this.connection.collections.head.findOne(THE_HEAD, { projection: { revision: 1 } })
    if (head) this.tell(head.revision)
  }
}
