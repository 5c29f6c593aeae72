import type { OutsideWrite, WriteResult } from '../store.js'
import type { Draft } from './draft.js'
import type { Ledger } from './ledger.js'
import { appendBatches, earlierResultOf } from './rules/outside.js'
import type { Staging } from './staging.js'

const WRITES_MAX = 256
const BYTES_MAX = 4 * 1024 * 1024

interface Group {
  writes: OutsideWrite[]
  bytes: number
  results: Promise<WriteResult[]>
  /** The ledger's queue while this is the last change in it. */
  place: unknown
}

/** Commits outside writes that wait side by side in one change. */
export class JointWrites {
  private open: Group | undefined

  constructor(
    private readonly ledger: Ledger,
    private readonly staging: Staging,
  ) {}

  /** For a write that names no staged chunk, and so cannot fail the others. */
  async write(write: OutsideWrite): Promise<WriteResult> {
    const { open } = this
    // A write must not pass another kind of change that was asked for before it.
    const fits = open?.place === this.ledger.settled && open.writes.length < WRITES_MAX && open.bytes < BYTES_MAX
    const group = fits ? open : this.start()
    const index = group.writes.push(write) - 1
    for (const { batch } of write.batches) group.bytes += (batch as Uint8Array).length
    return (await group.results)[index]!
  }

  private start(): Group {
    const writes: OutsideWrite[] = []
    const close = (): void => {
      if (this.open?.writes === writes) this.open = undefined
    }
    const results = this.ledger.change((draft) => {
      close()
      return this.workOut(draft, writes)
    }, true)
    // It may fail before it is ever worked out.
    results.catch(close)
    this.open = { writes, bytes: 0, results, place: this.ledger.settled }
    return this.open
  }

  private async workOut(draft: Draft, writes: OutsideWrite[]): Promise<WriteResult[]> {
    const earlier = await Promise.all(writes.map((write) => earlierResultOf(draft, this.ledger.backend, write)))
    const firsts = new Map<string, WriteResult>()
    return writes.map((write, index) => {
      const key = write.idempotencyKey === undefined ? undefined : JSON.stringify([write.stream, write.idempotencyKey])
      const first = earlier[index] ?? (key === undefined ? undefined : firsts.get(key))
      if (first) return { ...first, repeated: true }
      const result = appendBatches(draft, write, this.staging.bodies())
      if (key !== undefined && write.batches.length > 0) firsts.set(key, result)
      return result
    })
  }
}
