import type { Entry, Head } from '../../model/log.js'
import { Batch } from '../../records/batch/reader.js'
import type { Store } from '../../store/store.js'

/** Where a record or an announcement lies. */
export interface Spot {
  stream: string
  entry: Entry
  batch: Batch
  row: number
}

export function spotIn(stream: string, entry: Entry, row: number): Spot {
  return { stream, entry, batch: Batch.of(stream, entry), row }
}

export async function recordAt(store: Store, head: Head, offset: number): Promise<Spot | undefined> {
  const { stream } = head
  if (offset < head.firstOffset) return undefined
  const [entry] = await store.read(stream, await store.locate(stream, { offset }), 1)
  const holdsIt = entry && entry.offset <= offset && offset < entry.offset + entry.count
  return holdsIt ? spotIn(stream, entry, offset - entry.offset) : undefined
}

export async function announcementAt(store: Store, head: Head, seq: number): Promise<Spot | undefined> {
  if (seq < head.firstSeq) return undefined
  const [entry] = await store.read(head.stream, seq, 1)
  return entry?.seq === seq && entry.kind === 'announcement' ? spotIn(head.stream, entry, 0) : undefined
}
