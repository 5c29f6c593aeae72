import type { FedEntry } from '../instance/protocol.js'
import type { InputSpec } from '../model/catalog.js'
import { limits } from '../model/limits.js'
import { type Entry, weightOf } from '../model/log.js'
import { lowestPosition } from '../model/progress.js'
import type { Progress } from '../model/step.js'
import type { Store } from '../store/store.js'

interface Cursor {
  index: number
  input: InputSpec
  /** The next entry to send. */
  seq: number
  /** The log may hold it. */
  behind: boolean
}

export interface FeedTarget {
  /** `owned` entries are no one else's, and may be moved instead of copied. */
  send(entries: FedEntry[], owned: boolean): void
  fail(error: unknown): void
}

/** Sends an instance its inputs, a bounded amount ahead of its use. History and live entries take the same path. */
export class Feed {
  private readonly cursors: Cursor[]
  private credit: number = limits.feedBytesMax
  private reading = false
  private turn = 0
  private closed = false

  constructor(
    private readonly store: Store,
    inputs: InputSpec[],
    progress: Progress,
    /** Only broadcast inputs are sent, because one is a table that is still being loaded. */
    private tablesOnly: boolean,
    private readonly target: FeedTarget,
  ) {
    this.cursors = inputs.map((input, index) => ({
      index,
      input,
      seq: lowestPosition(input, [progress]).seq,
      behind: true,
    }))
    void this.pump()
  }

  /** An entry that this host has just committed. If it is the next one, the store need not be read. */
  offer(stream: string, entry: Entry): void {
    for (const cursor of this.cursors) {
      if (cursor.input.stream !== stream || entry.seq < cursor.seq) continue
      if (entry.seq > cursor.seq || this.reading || !this.maySend(cursor)) cursor.behind = true
      else this.send(cursor, [entry], false)
    }
    void this.pump()
  }

  /** The stream's head is at least at `seq`. */
  grown(stream: string, seq: number): void {
    for (const cursor of this.cursors) if (cursor.input.stream === stream && cursor.seq < seq) cursor.behind = true
    void this.pump()
  }

  tablesLoaded(): void {
    this.tablesOnly = false
    void this.pump()
  }

  refund(bytes: number): void {
    this.credit += bytes
    void this.pump()
  }

  close(): void {
    this.closed = true
  }

  /** Broadcast inputs are read to their head first. */
  private maySend({ input }: Cursor): boolean {
    if (this.closed || this.credit <= 0) return false
    if (input.policy === 'broadcast') return true
    return !this.tablesOnly && !this.cursors.some((other) => other.behind && other.input.policy === 'broadcast')
  }

  private nextCursor(): Cursor | undefined {
    const ready = this.cursors.filter((cursor) => cursor.behind && this.maySend(cursor))
    return ready.length === 0 ? undefined : ready[this.turn++ % ready.length]
  }

  private async pump(): Promise<void> {
    if (this.reading) return
    this.reading = true
    try {
      for (let cursor = this.nextCursor(); cursor; cursor = this.nextCursor()) {
        cursor.behind = false
        const entries = await this.store.read(cursor.input.stream, cursor.seq, limits.readBytesMax)
        if (entries.length === 0 || this.closed) continue
        cursor.behind = true
        this.send(cursor, entries, true)
      }
    } catch (error) {
      if (!this.closed) this.target.fail(error)
    }
    this.reading = false
  }

  private send(cursor: Cursor, entries: Entry[], owned: boolean): void {
    cursor.seq = entries.at(-1)!.seq + 1
    for (const entry of entries) this.credit -= weightOf(entry)
    this.target.send(
      entries.map((entry) => ({ input: cursor.index, entry })),
      owned,
    )
  }
}
