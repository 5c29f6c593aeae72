import type { CompiledFilter } from '../filter/compile.js'
import { systemClock } from '../model/clock.js'
import { WatershedError } from '../model/errors.js'
import { limits } from '../model/limits.js'
import type { Entry, Head } from '../model/log.js'
import { Batch } from '../records/batch/reader.js'
import { patiently } from '../store/patience.js'
import { headOf } from '../store/view.js'
import type { LogReader } from './shared-reads.js'

/** The rows of one entry that a reader asked for. */
export interface Found {
  entry: Entry
  batch: Batch
  rows: number[]
}

/** Gives the rows of a batch that a filter lets through, from one on. */
export type Sieve = (batch: Batch, entry: Entry, first: number) => number[] | Promise<number[]>

export function sieveOf(filter: CompiledFilter | undefined): (batch: Batch, entry: unknown, first: number) => number[] {
  return (batch, _entry, first) => {
    const matches = filter ? batch.matcher(filter) : (): boolean => true
    const rows: number[] = []
    for (let row = first; matches && row < batch.rows; row++) if (matches(row)) rows.push(row)
    return rows
  }
}

/** Reads on through a stream from a record's offset. */
export class Scan {
  /** Until it has read an entry, it passes over what retention has deleted, where it would otherwise fail. */
  mayStartLater = false
  /** Of the next entry to read, once that is known. */
  seq: number | undefined
  /** Where the entry at `seq` must start, if the log is still the one that was being read. */
  private entryOffset: number | undefined
  private clears: number | undefined

  constructor(
    private readonly store: LogReader,
    readonly stream: string,
    readonly offset: number,
    private readonly sieve?: Sieve,
    private readonly storedFrom = 0,
  ) {}

  async *upTo(head: Pick<Head, 'seq' | 'offset' | 'clears'>, signal?: AbortSignal): AsyncGenerator<Found> {
    const { store, stream } = this
    this.clears ??= head.clears ?? 0
    if (this.clears !== (head.clears ?? 0)) throw this.emptied()
    if (this.seq === undefined && head.offset <= this.offset) {
      if (head.offset === this.offset) this.seq = head.seq
      return
    }
    this.seq ??= await store.locate(stream, { offset: this.offset })
    if (head.seq < this.seq) throw this.emptied()
    while (this.seq! < head.seq) {
      // A filter may pass over a long history with nothing to yield.
      signal?.throwIfAborted()
      const entries = await this.readOn()
      if (entries === undefined) continue
      this.mayStartLater = false
      if (entries[0]?.offset !== (this.entryOffset ?? entries[0]?.offset ?? -1)) throw this.emptied()
      for (const entry of entries) {
        if (entry.seq >= head.seq || entry.offset >= head.offset + Number(entry.count === 0)) return
        this.seq = entry.seq + 1
        this.entryOffset = entry.offset + entry.count
        const found = entry.count > 0 && entry.storedAt >= this.storedFrom && (await this.open(entry))
        if (found && found.rows.length > 0) yield found
      }
    }
  }

  private readOn(): Promise<Entry[] | undefined> {
    return patiently(systemClock, () =>
      this.store.read(this.stream, this.seq!, limits.readBytesMax, this.clears),
    ).catch((error) => this.passTrimmed(error))
  }

  /** Moves on to the oldest entry that is kept, if that is why a read failed and no record is missed by it. */
  private async passTrimmed(error: unknown): Promise<undefined> {
    const { firstSeq, firstOffset } = headOf(await this.store.view(), this.stream)
    if (this.seq! >= firstSeq) throw error
    const wanted = this.entryOffset ?? this.offset
    if (wanted < firstOffset && !this.mayStartLater) {
      throw new WatershedError(
        `Retention deleted offsets ${wanted} to ${firstOffset - 1} of the stream "${this.stream}" before they were read. ` +
          'Read it again to go on from the oldest record that is kept, or have it retain more.',
      )
    }
    this.seq = firstSeq
    return undefined
  }

  private async open(entry: Entry): Promise<Found> {
    const batch = Batch.of(this.stream, entry)
    const { sieve = sieveOf(undefined) } = this
    return { entry, batch, rows: await sieve(batch, entry, Math.max(0, this.offset - entry.offset)) }
  }

  private emptied(): WatershedError {
    return new WatershedError(
      `The stream "${this.stream}" was emptied by a reset while it was being read. Read it again.`,
    )
  }
}
