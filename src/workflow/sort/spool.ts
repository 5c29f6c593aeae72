import { bisectRight } from 'd3-array'
import type { RowReader } from '../../records/batch/assemble.js'
import { BatchBuilder } from '../../records/batch/builder.js'
import { Batch } from '../../records/batch/reader.js'
import type { AnyRecord } from '../../records/record.js'
import { DEAD_RULES } from '../../records/value.js'
import type { Kept, Scratch } from './scratch.js'
import { type Stretch, Walk } from './walk.js'

/** A merge holds one block of each sorted run. */
const BLOCK_BYTES = 128 * 1024
const STAMP = { producer: null, rank: null, enteredAt: 0 }
const ORIGIN = { kind: 'outside' } as const

/** Objects in order, as batches in a scratch. Each walk makes them anew, so none sees what another has changed. */
export class Spool {
  count = 0
  private readonly blocks: Kept[] = []
  /** The number of each block's first object, and of the object after the last block. */
  private readonly starts = [0]
  private builder: BatchBuilder | undefined
  private open: { block: number; read: RowReader } | undefined

  /** It gives back only the fields in `select`. */
  constructor(
    private readonly scratch: Scratch,
    private readonly select?: readonly string[],
  ) {}

  add(object: AnyRecord): void {
    if (this.builder === undefined) {
      // A database's row, or a key in its list, may lie a little past the limits of a record.
      this.builder = new BatchBuilder(DEAD_RULES)
      this.builder.runs.start(0, ORIGIN, 0, Number.NaN, false)
    }
    this.builder.add(object)
    this.count++
    if (this.builder.bytes >= BLOCK_BYTES || this.builder.full) this.seal()
  }

  /** Takes a stored batch as it is. */
  addBatch(bytes: Uint8Array, rows: number): void {
    this.seal()
    this.count += rows
    this.keep(bytes)
  }

  /** Must come between adding and walking. */
  seal(): void {
    if (this.builder) this.keep(this.builder.seal(STAMP))
    this.builder = undefined
  }

  walk(from = 0, to = this.count): Iterable<AnyRecord> {
    return new Walk(this.stretches(from, to))
  }

  private *stretches(from: number, to: number): Generator<Stretch> {
    const { starts } = this
    for (let block = bisectRight(starts, from) - 1; starts[block]! < to; block++) {
      const start = starts[block]!
      yield {
        read: this.readerOf(block),
        from: Math.max(from - start, 0),
        to: Math.min(to, starts[block + 1]!) - start,
      }
    }
  }

  private keep(bytes: Uint8Array): void {
    this.blocks.push(this.scratch.keep(bytes))
    this.starts.push(this.count)
  }

  private readerOf(block: number): RowReader {
    if (this.open?.block !== block) {
      const batch = new Batch(this.scratch.fetch(this.blocks[block]!), 'A temporary file')
      this.open = { block, read: batch.records(this.select) }
    }
    return this.open.read
  }
}
