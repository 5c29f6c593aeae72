import { type Cut, cutsOf, KEY_LIFE_MS, type Reader } from '../../manager/retention.js'
import type { Store, View } from '../../store/store.js'

const GRACE_MS = 2000
const GARBAGE_GRACE_MS = 3000

/**
 * One round of a host's upkeep. Each call to the store is short, and commits pass between them.
 * Space goes back a round after it was freed, by when a busy store has used it again and has nothing to move.
 */
export async function sweep(store: Store, readers: readonly Reader[], stopping: () => boolean): Promise<void> {
  const view = await store.view()
  try {
    await tidy(store, view, GARBAGE_GRACE_MS, stopping)
  } finally {
    // On a full disk, deleting may work where moving pages does not.
    for (const cut of cutsOf(view, readers, GRACE_MS)) await trim(store, view, cut, stopping)
  }
}

/** A run leaves no host behind to do this later. */
export async function sweepAfterRun(store: Store): Promise<void> {
  const view = await store.view()
  const cuts = cutsOf(view, [], 0)
  for (const cut of cuts) await trim(store, view, cut, () => false)
  await tidy(store, view, 0, () => false)
}

async function trim(store: Store, { catalog }: View, cut: Cut, stopping: () => boolean): Promise<void> {
  const { stream, unreadSeq, storedAt, size } = cut
  const bounds = [unreadSeq, await store.locate(stream, { storedAt })]
  if (size) bounds.push(Math.max(size.surplusSeq, await store.locate(stream, { lastBytes: size.lastBytes })))
  for (let more = true; more && !stopping(); ) more = await store.trim(stream, Math.min(...bounds), catalog.version)
}

async function tidy(store: Store, { now }: View, graceMs: number, stopping: () => boolean): Promise<void> {
  const expired = { storedBefore: now - KEY_LIFE_MS, graceMs }
  for (let more = true; more && !stopping(); ) more = await store.tidy(expired)
}
