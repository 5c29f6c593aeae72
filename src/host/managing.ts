import { place } from '../manager/place.js'
import type { Store, View } from '../store/store.js'
import { idleOutsideWriters } from './idle-outside.js'

/** Carries out the manager's decisions. True if hosts have something new to act on. */
export async function manage(store: Store, view: View, managingSince: number): Promise<boolean> {
  for (const host of view.lapsed) await store.leave(host)
  if (view.lapsed.length > 0) return true
  const { modules, version } = view.catalog
  // Both are in the order of their names.
  const placements = place(
    modules.map((spec, index) => ({ spec, runtime: view.modules[index]! })),
    view.hosts,
  )
  const placed = placements.length > 0 && (await store.place(placements, version))
  await idleOutsideWriters(store, view, managingSince)
  return placed
}
