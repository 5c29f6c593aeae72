import { resolveFrom } from '../define/time.js'
import type { From } from '../define/types.js'
import type { InputSpec } from '../model/catalog.js'
import { BEGINNING } from '../model/log.js'
import type { Store, View } from '../store/store.js'
import { headOf } from './session.js'

export type StartPlace = Pick<InputSpec, 'start' | 'startAt'>

/** Where `from` lies in a stream now. */
export async function startPlace(store: Store, view: View, stream: string, from: From): Promise<StartPlace> {
  const place = resolveFrom(from, view.now)
  if (place === 'beginning') return { start: BEGINNING }
  const head = headOf(view, stream)
  const seq = place === 'now' ? head.seq : Math.min(head.seq, await store.locate(stream, { storedAt: place }))
  const [entry] = seq < head.seq ? await store.read(stream, seq, 1) : []
  // A reader that starts just after an end must still see it, or its own outputs would never end.
  const atEnd = seq === head.seq && head.ended
  const start = { seq: atEnd ? seq - 1 : seq, row: 0, offset: entry?.offset ?? head.offset, ended: false }
  return place === 'now' ? { start } : { start, startAt: place }
}

export function startingAt({ startAt: _, ...input }: InputSpec, place: StartPlace): InputSpec {
  return { ...input, ...place }
}
