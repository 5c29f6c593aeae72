import type { Slot } from '../../../model/slots.js'
import type { Delta, Snapshot } from '../../../model/step.js'
import type { Draft } from '../draft.js'
import { type DeltaNote, packSlots } from '../shelves.js'
import { chainName, type State } from '../tables.js'

/** An item costs a database as much as some 100 kB do. A slot that never changes again keeps its whole pack. */
const PACK_BYTES = 128 * 1024

function ensureState(draft: Draft, module: string): State {
  if (!draft.get('states', module))
    draft.set('states', module, { id: draft.next('id'), next: 0, snapshots: {}, chains: [] })
  return draft.get('states', module)!
}

/** Adds to the open chain, or starts one. Returns the chain that is then open. */
export function saveDelta(draft: Draft, module: string, open: number | undefined, delta: Delta): number | undefined {
  const { stateVersion, slots, bytes } = delta
  // No snapshot would ever cover it.
  if (slots.length === 0) return open
  const state = ensureState(draft, module)
  const chain = open !== undefined && state.chains.includes(open) ? open : state.next
  if (chain !== open) draft.amend('states', module, { next: chain + 1, chains: [...state.chains, chain] })
  const name = chainName(state, chain)
  const place = draft.get('chainEnds', name) ?? 0
  const { first, uncovered } = draft.get('chains', name) ?? { first: 0, uncovered: {} }
  const added = slots.filter((slot) => uncovered[slot] === undefined).map((slot) => [slot, place])
  if (added.length > 0) draft.set('chains', name, { first, uncovered: { ...uncovered, ...Object.fromEntries(added) } })
  draft.set('chainEnds', name, place + 1)
  const note: DeltaNote = [stateVersion, packSlots(slots)]
  draft.put(draft.shelves.deltas(state, chain, place, place + 1).shelf, place, note, bytes)
  return chain
}

export function saveSnapshots(draft: Draft, module: string, fresh: readonly Snapshot[]): void {
  if (fresh.length === 0) return
  const state = ensureState(draft, module)
  const { shelves } = draft
  const snapshots = { ...state.snapshots }
  let { next } = state
  const put = (bytes: Uint8Array): void => draft.put(shelves.snapshots(state, next, 0).shelf, next++, null, bytes)
  for (const { slot, stateVersion, chunks } of fresh.filter((snapshot) => !isSmall(snapshot))) {
    snapshots[slot] = [next, chunks.length, stateVersion]
    for (const bytes of chunks) put(bytes)
    // An empty one takes a place too, which shows that it is newer than an earlier load.
    if (chunks.length === 0) next++
  }
  for (const pack of packsOf(fresh.filter(isSmall))) {
    let start = 0
    for (const { slot, stateVersion, chunks } of pack) {
      snapshots[slot] = [next, 1, stateVersion, start, start + chunks[0]!.length]
      start += chunks[0]!.length
    }
    put(Buffer.concat(pack.flatMap(({ chunks }) => chunks)))
  }
  const inUse = new Set(Object.values(snapshots).map(([place]) => place))
  for (const [place, chunks] of new Map(Object.values(state.snapshots).map(([place, chunks]) => [place, chunks])))
    if (!inUse.has(place)) draft.discard(shelves.snapshots(state, place, chunks))
  const covered = new Set(fresh.map(({ slot }) => slot))
  const chains = state.chains.filter((chain) => cover(draft, state, chain, covered))
  draft.amend('states', module, { snapshots, next, chains })
}

function isSmall({ chunks }: Snapshot): boolean {
  return chunks.length === 1 && chunks[0]!.length < PACK_BYTES / 2
}

function packsOf(small: readonly Snapshot[]): Snapshot[][] {
  const packs: Snapshot[][] = []
  let bytes = PACK_BYTES
  for (const snapshot of small) {
    if (bytes >= PACK_BYTES) [packs[packs.length], bytes] = [[], 0]
    packs.at(-1)!.push(snapshot)
    bytes += snapshot.chunks[0]!.length
  }
  return packs
}

/** False if nothing is left of the chain. */
function cover(draft: Draft, state: State, chain: number, covered: ReadonlySet<Slot>): boolean {
  const name = chainName(state, chain)
  const before = draft.get('chains', name)!
  const left = Object.entries(before.uncovered).filter(([slot]) => !covered.has(Number(slot)))
  const first = Math.min(draft.get('chainEnds', name)!, ...left.map(([, place]) => place))
  draft.discard(draft.shelves.deltas(state, chain, before.first, first))
  if (left.length > 0) draft.set('chains', name, { first, uncovered: Object.fromEntries(left) })
  else dropChain(draft, name)
  return left.length > 0
}

function dropChain(draft: Draft, name: string): void {
  draft.set('chains', name, undefined)
  draft.set('chainEnds', name, undefined)
}

export function dropState(draft: Draft, module: string): void {
  const state = draft.get('states', module)
  if (!state) return
  for (const chain of state.chains) dropChain(draft, chainName(state, chain))
  draft.discard({ prefix: draft.shelves.allOf(state) })
  draft.set('states', module, undefined)
}
