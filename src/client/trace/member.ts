import { deadStreamOf, lateStreamOf, type ModuleSpec } from '../../model/catalog.js'
import { limits } from '../../model/limits.js'
import type { Entry } from '../../model/log.js'
import { Batch } from '../../records/batch/reader.js'
import type { Store, View } from '../../store/store.js'
import { headOf, runtimeOf } from '../../store/view.js'
import type { KeyReader } from './key-reader.js'
import { type Spot, spotIn } from './spot.js'

export interface Search {
  store: Store
  view: View
  spec: ModuleSpec
  reader: KeyReader
  result: Spot
}

/** Of the records that belong to a result and that its module took in, the one stored last. */
export async function findMember(search: Search, inputs: number[]): Promise<Spot | undefined> {
  let latest: Spot | undefined
  for (const index of inputs) {
    const found = await latestOfInput(search, index)
    if (found && found.entry.storedAt >= (latest?.entry.storedAt ?? 0)) latest = found
  }
  return latest
}

/** A log is read only forwards, so it looks back in growing stretches, and a near answer is cheap. */
async function latestOfInput(search: Search, index: number): Promise<Spot | undefined> {
  const { store, view, spec, result } = search
  const { stream, start, startAt = 0 } = spec.inputs[index]!
  const floor = Math.max(start.seq, headOf(view, stream).firstSeq, await store.locate(stream, { storedAt: startAt }))
  let end = await store.locate(stream, { storedAt: result.entry.storedAt + 1 })
  // In a cycle, the result may lie in the input itself.
  if (stream === result.stream) end = Math.min(end, result.entry.seq)
  const reached = furthestOffset(view, spec, index)
  for (let stretch = 1; end > floor; end -= stretch, stretch *= 2) {
    let latest: Spot | undefined
    for await (const entry of entriesOf(store, stream, Math.max(floor, end - stretch), end)) {
      const rows = entry.offset < reached ? await search.reader.rowsOf(index, entry) : []
      const read = rows.filter((row) => entry.offset + row >= start.offset && entry.offset + row < reached)
      const row = (await notSetAside(search, stream, entry, read)).at(-1)
      if (row !== undefined) latest = spotIn(stream, entry, row)
    }
    if (latest) return latest
  }
  return undefined
}

function furthestOffset(view: View, spec: ModuleSpec, index: number): number {
  const { id } = spec.inputs[index]!
  const holders = runtimeOf(view, spec.name)!.instances.flatMap((progress) => [progress, ...progress.groups])
  return holders.reduce((furthest, { positions }) => Math.max(furthest, positions[id]?.offset ?? 0), 0)
}

/** A record that was late or dead has had no part in any result. Its copy in those streams names it as its origin. */
async function notSetAside(search: Search, input: string, entry: Entry, rows: number[]): Promise<number[]> {
  const { store, view, spec } = search
  const kept = new Set(rows)
  for (const stream of [lateStreamOf(spec.name), deadStreamOf(spec.name)]) {
    if (kept.size === 0) break
    const head = headOf(view, stream)
    const first = Math.max(head.firstSeq, await store.locate(stream, { storedAt: entry.storedAt }))
    for await (const letters of entriesOf(store, stream, first, head.seq)) {
      const { runs } = Batch.of(stream, letters)
      for (const [place, offset] of runs.numbers().entries()) {
        if (!kept.has(offset - entry.offset)) continue
        const { origin } = runs.originOf(place)
        if (origin.kind === 'record' && origin.stream === input) kept.delete(offset - entry.offset)
      }
    }
  }
  return [...kept]
}

/** Those with records, from the sequence `first` up to `end`. */
async function* entriesOf(store: Store, stream: string, first: number, end: number): AsyncGenerator<Entry> {
  for (let seq = first; seq < end; ) {
    const entries = await store.read(stream, seq, limits.readBytesMax)
    yield* entries.filter((entry) => entry.seq < end && entry.count > 0)
    seq = (entries.at(-1)?.seq ?? end) + 1
  }
}
