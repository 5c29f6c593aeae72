import { WatershedError } from '../../model/errors.js'
import type { Entry } from '../../model/log.js'
import type { Span } from '../../model/workflow.js'
import { Batch } from '../../records/batch/reader.js'
import type { AnyRecord } from '../../records/record.js'
import { Walk } from '../sort/walk.js'
import type { ReadEntries } from './line.js'

/** Some rows of a stored batch. */
export class Rows {
  readonly batch: Batch

  constructor(
    stream: string,
    private readonly entry: Entry,
    private readonly from: number,
    private readonly to: number,
  ) {
    this.batch = Batch.of(stream, entry)
  }

  get count(): number {
    return this.to - this.from
  }

  /** The batch, if they are all of it. */
  get bytes(): Uint8Array | undefined {
    return this.count === this.entry.count ? this.entry.bytes : undefined
  }

  objects(select?: readonly string[]): Iterable<AnyRecord> {
    return new Walk([{ read: this.batch.records(select), from: this.from, to: this.to }])
  }
}

/** The objects of a collection in the store, between two places in its order. */
export async function* rowsIn(
  spans: readonly Span[],
  read: ReadEntries,
  from = 0,
  to = Number.POSITIVE_INFINITY,
): AsyncGenerator<Rows> {
  let passed = 0
  for (const span of spans) {
    const offsetOf = (place: number): number => Math.min(span.to, span.from + Math.max(0, place - passed))
    yield* rowsOf({ ...span, from: offsetOf(from), to: offsetOf(to) }, read)
    passed += span.to - span.from
  }
}

async function* rowsOf({ stream, from, to, clears }: Span, read: ReadEntries): AsyncGenerator<Rows> {
  let offset = from
  let coming = from < to ? read({ stream, clears, offset, seq: undefined }) : undefined
  while (coming) {
    const entries: Entry[] = await coming
    const last = entries.at(-1)
    if (last === undefined) {
      throw new WatershedError(`The stream "${stream}" was emptied while the workflow was reading it. Run it again.`)
    }
    coming = last.offset + last.count < to ? read({ stream, clears, offset, seq: last.seq + 1 }) : undefined
    // It is awaited only after these have been used, if at all.
    coming?.catch(() => {})
    for (const entry of entries) {
      const end = Math.min(to, entry.offset + entry.count)
      if (end <= offset) continue
      yield new Rows(stream, entry, offset - entry.offset, end - entry.offset)
      offset = end
    }
  }
}
