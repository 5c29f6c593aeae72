import { WatershedError } from '../../model/errors.js'
import type { Store } from '../../store/store.js'
import { link } from './packages.js'

/** A bundle of the catalog, ready to load on this machine. */
export async function linkedCode(store: Store, hash: string): Promise<string> {
  const bytes = await store.code(hash)
  if (bytes === undefined) throw new WatershedError('The code was replaced while it was being loaded. Try again.')
  return link(Buffer.from(bytes).toString(), hash)
}
