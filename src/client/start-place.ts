import { resolveFrom } from '../define/time.js'
import type { From } from '../define/types.js'
import type { InputSpec } from '../model/catalog.js'
import { BEGINNING } from '../model/log.js'
import { combine } from '../model/watermark.js'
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
  // One that starts at the head stands where the stream does, or an end or idleness would never reach its outputs.
  const holders = [...head.producers, ...(head.outside ? [head.outside] : [])]
  const standing = head.ended ? 'ended' : combine(holders).status === 'idle' ? 'idle' : 'active'
  const start = {
    ...BEGINNING,
    seq,
    offset: entry?.offset ?? head.offset,
    status: entry ? 'active' : standing,
  } as const
  return place === 'now' ? { start } : { start, startAt: place }
}

export function startingAt({ startAt: _, ...input }: InputSpec, place: StartPlace): InputSpec {
  return { ...input, ...place }
}
