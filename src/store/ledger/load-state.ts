import type { Slot } from '../../model/slots.js'
import type { Delta, Snapshot, StateMark, StoredState } from '../../model/step.js'
import type { Range } from '../backend.js'
import type { Ledger } from './ledger.js'
import { piecesOf, steadily } from './reading.js'
import type { Rows } from './replica.js'
import { type DeltaNote, unpackSlots } from './shelves.js'
import { chainName } from './tables.js'

interface Layout {
  mark: StateMark
  snapshots: { slot: Slot; stateVersion: number; range: Range; part: (number | undefined)[] }[]
  /** `starts` has the first delta that each slot needs. */
  chains: { range: Range; starts: Record<Slot, number> }[]
}

const NOTHING: StateMark = { next: 0, ends: {} }

/** Where the state of some slots lies. */
export function layoutOf(rows: Rows, module: string, slots: readonly Slot[], since?: StateMark): Layout {
  const state = rows.get('states', module)
  if (!state) return { mark: NOTHING, snapshots: [], chains: [] }
  const { shelves } = rows
  const { next, ends } = since ?? NOTHING
  const snapshots = slots
    .toSorted((a, b) => a - b)
    .flatMap((slot) => {
      const [place = -1, chunks = 0, stateVersion = 0, ...part] = state.snapshots[slot] ?? []
      return place >= next && (since || chunks > 0)
        ? { slot, stateVersion, range: shelves.snapshots(state, place, chunks), part }
        : []
    })
  const mark: StateMark = { next: state.next, ends: {} }
  const chains = state.chains.flatMap((chain) => {
    const { uncovered } = rows.get('chains', chainName(state, chain))!
    const end = rows.get('chainEnds', chainName(state, chain))!
    mark.ends[chain] = end
    const starts = slots.flatMap((slot) =>
      uncovered[slot] === undefined ? [] : [[slot, Math.max(uncovered[slot], ends[chain] ?? 0)]],
    )
    const from = Math.min(...starts.map(([, start]) => start!))
    return from < end ? { range: shelves.deltas(state, chain, from, end), starts: Object.fromEntries(starts) } : []
  })
  return { mark, snapshots, chains }
}

/** Joins ranges that follow one another, as the snapshots of one sweep do, so that they take few calls. */
export function joined(ranges: readonly Range[]): Range[] {
  const result: Range[] = []
  for (const range of ranges.toSorted((a, b) => a.from - b.from)) {
    const last = result.at(-1)
    if (last && last.to >= range.from) last.to = Math.max(last.to, range.to)
    else result.push({ ...range })
  }
  return result
}

/** With a buffer of its own. */
function partOf(bytes: Uint8Array, [start, end]: (number | undefined)[]): Uint8Array {
  return start === undefined ? bytes : new Uint8Array(bytes.subarray(start, end))
}

/** Snapshots come by slot. */
export async function loadState(
  ledger: Ledger,
  module: string,
  slots: readonly Slot[],
  since?: StateMark,
): Promise<StoredState & { mark: StateMark }> {
  const { backend } = ledger
  const what = `The state of the module "${module}"`
  const placesIn = (rows: Rows): unknown => {
    const { snapshots, chains } = layoutOf(rows, module, slots, since)
    return [snapshots, chains.map(({ range }) => [range.shelf, range.from])]
  }
  await ledger.look()
  return steadily(ledger, placesIn, async (replica) => {
    const layout = layoutOf(replica, module, slots, since)
    const chunks = new Map<number, Uint8Array>()
    for (const range of joined(layout.snapshots.map((each) => each.range))) {
      for await (const items of piecesOf(backend, range, what))
        for (const { place, bytes } of items) chunks.set(place, bytes)
    }
    const snapshots = layout.snapshots.map(
      ({ slot, stateVersion, range, part }): Snapshot => ({
        slot,
        stateVersion,
        chunks: Array.from({ length: range.to - range.from }, (_, index) =>
          partOf(chunks.get(range.from + index)!, part),
        ),
      }),
    )
    const deltas: Delta[] = []
    for (const { range, starts } of layout.chains) {
      for await (const items of piecesOf(backend, range, what)) {
        for (const { place, note, bytes } of items) {
          const [stateVersion, packed]: DeltaNote = JSON.parse(note)
          const needed = unpackSlots(packed).filter((slot) => place >= (starts[slot] ?? Number.POSITIVE_INFINITY))
          if (needed.length > 0) deltas.push({ stateVersion, slots: needed, bytes })
        }
      }
    }
    return { snapshots, deltas, mark: layout.mark }
  })
}
