import type { Watershed } from '../client/api.js'
import { openWatershed as openStore } from '../client/open.js'
import type { OpenOptions } from '../client/types.js'

/** A store that can serve HTTP. The server is loaded only when it is asked for. */
export function openWatershed(options?: OpenOptions): Promise<Watershed> {
  return openStore(options, async (served, serving) => (await import('./face.js')).openFace(served, serving))
}
