import { planFor } from '../../manager/plan.js'
import type { Catalog, ModuleSpec } from '../../model/catalog.js'
import { WatershedError } from '../../model/errors.js'
import type { Store } from '../../store/store.js'
import { link } from './packages.js'

const CACHED_MAX = 32

/** A bundle of the catalog, ready to load on this machine. */
export async function linkedCode(store: Store, hash: string): Promise<string> {
  return link(await storedCode(store, hash), hash)
}

async function storedCode(store: Store, hash: string): Promise<string> {
  const bytes = await store.code(hash)
  if (bytes === undefined) throw new WatershedError('The code was replaced while it was being loaded. Try again.')
  return Buffer.from(bytes).toString()
}

/** As `linkedCode`, but keeps the latest bundles, so that a further instance starts without the store. Packages are found anew. */
export function codeCache(store: Store): (hash: string) => Promise<string> {
  const cached = new Map<string, Promise<string>>()
  return (hash) => {
    const code = cached.get(hash) ?? storedCode(store, hash)
    cached.delete(hash)
    cached.set(hash, code)
    code.catch(() => cached.delete(hash))
    if (cached.size > CACHED_MAX) cached.delete(cached.keys().next().value!)
    return code.then((bundle) => link(bundle, hash))
  }
}

/** The bundles that a module's instances load. */
export function hashesFor(spec: ModuleSpec, catalog: Catalog): string[] {
  const { inputTimeCode, outputs } = planFor(spec, catalog)
  return [...new Set([spec.code, ...inputTimeCode, ...outputs.map(({ schemaCode }) => schemaCode)])].filter(
    (hash) => typeof hash === 'string',
  )
}
