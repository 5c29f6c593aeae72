import type { CompiledFilter } from '../filter/compile.js'
import { WatershedError } from '../model/errors.js'
import { limits } from '../model/limits.js'
import type { Entry, Head } from '../model/log.js'
import { Batch } from '../records/batch/reader.js'
import type { Store } from '../store/store.js'

/** The rows of one entry that a reader asked for. */
export interface Found {
  entry: Entry
  batch: Batch
  rows: number[]
}

/** Reads on through a stream from a record's offset. */
export class Scan {
  private seq: number | undefined
  /** Where the entry at `seq` must start, if the log is still the one that was being read. */
  private entryOffset: number | undefined

  constructor(
    private readonly store: Store,
    private readonly stream: string,
    private readonly offset: number,
    private readonly filter?: CompiledFilter,
    private readonly storedFrom = 0,
  ) {}

  async *upTo(head: Pick<Head, 'seq' | 'offset'>): AsyncGenerator<Found> {
    const { store, stream } = this
    if (this.seq === undefined && head.offset <= this.offset) return
    this.seq ??= await store.locate(stream, { offset: this.offset })
    if (head.seq < this.seq) throw this.emptied()
    while (this.seq < head.seq) {
      const entries = await store.read(stream, this.seq, limits.readBytesMax)
      if (entries[0]?.offset !== (this.entryOffset ?? entries[0]?.offset ?? -1)) throw this.emptied()
      for (const entry of entries) {
        if (entry.seq >= head.seq || entry.offset >= head.offset + Number(entry.count === 0)) return
        this.seq = entry.seq + 1
        this.entryOffset = entry.offset + entry.count
        const found = entry.count > 0 && entry.storedAt >= this.storedFrom && this.open(entry)
        if (found && found.rows.length > 0) yield found
      }
    }
  }

  private open(entry: Entry): Found {
    const batch = Batch.of(this.stream, entry)
    const matches = this.filter ? batch.matcher(this.filter) : (): boolean => true
    const rows: number[] = []
    for (let row = Math.max(0, this.offset - entry.offset); matches && row < batch.rows; row++) {
      if (matches(row)) rows.push(row)
    }
    return { entry, batch, rows }
  }

  private emptied(): WatershedError {
    return new WatershedError(
      `The stream "${this.stream}" was emptied by a reset while it was being read. Read it again.`,
    )
  }
}
