import { reportOf } from '../../model/errors.js'
import type { Store, View } from '../../store/store.js'
import { headOf } from '../../store/view.js'
import { KeyReader } from './key-reader.js'
import { findMember } from './member.js'
import { announcementAt, recordAt, type Spot } from './spot.js'
import type { TraceOrigin } from './types.js'
import type { Trigger } from './wanted.js'

export interface Cause {
  origin: TraceOrigin
  note?: string
  next?: Spot
}

const endsAt = (origin: TraceOrigin, reason: string): Cause => ({ origin, note: `The trail ends here: ${reason}` })

export async function causeOf(store: Store, view: View, spot: Spot): Promise<Cause> {
  const { origin, number } = spot.batch.runs.originOf(spot.row)
  switch (origin.kind) {
    case 'outside':
      return endsAt(origin, 'it was written from outside any module.')
    case 'source':
      if (number > 0) return { origin: { kind: 'source', file: origin.source, line: number } }
      if (origin.source === spot.batch.stamp.producer) return endsAt({ kind: 'source' }, 'its source names no file.')
      return endsAt({ kind: 'source', file: origin.source }, 'its source names no line.')
    case 'record': {
      const head = headOf(view, origin.stream)
      const input: TraceOrigin = { kind: 'record', stream: origin.stream, offset: number }
      const cause = directCause(spot, input, await recordAt(store, head, number), number < head.firstOffset)
      const note = 'It was made from a batch of records. The trail goes on through the first of them.'
      return origin.batch ? { note, ...cause } : cause
    }
    case 'announcement': {
      const head = headOf(view, origin.stream)
      return directCause(spot, origin, await announcementAt(store, head, number), number < head.firstSeq)
    }
    case 'timer':
      return keyedCause(store, view, spot, { kind: 'timer', key: origin.key, time: new Date(number) })
    case 'end':
      return keyedCause(store, view, spot, origin)
  }
}

function directCause(
  result: Spot,
  origin: Extract<TraceOrigin, { stream: string }>,
  next: Spot | undefined,
  deleted: boolean,
): Cause {
  if (deleted) return endsAt(origin, `retention has deleted that part of "${origin.stream}".`)
  // An input is stored before its result, so a younger one has only taken its place.
  if (next && next.entry.storedAt <= result.entry.storedAt) return { origin, next }
  return endsAt(origin, `the stream "${origin.stream}" has been emptied by a reset since.`)
}

/** No record is stored as the cause of a timer or an end, so one is looked for by its key. */
async function keyedCause(store: Store, view: View, result: Spot, trigger: Trigger): Promise<Cause> {
  const { producer } = result.batch.stamp
  const spec = view.catalog.modules.find(({ name }) => name === producer)
  if (spec === undefined) return endsAt(trigger, `module "${producer}" has been removed, and its key with it.`)
  if (spec.generation > result.entry.storedAt) {
    return endsAt(trigger, `module "${producer}" has been reset or added anew since, so what it had read is not known.`)
  }
  const reader = new KeyReader()
  try {
    const wanted = await reader.open(store, view.catalog, spec, trigger)
    const next = await findMember({ store, view, spec, reader, result }, wanted.inputs)
    if (next) return { origin: wanted.origin, note: `${wanted.fact} The trail goes on through ${wanted.member}.`, next }
    const cut = spec.inputs.find(({ stream, start }) => headOf(view, stream).firstOffset > start.offset)
    const reason = cut
      ? `retention has deleted the early part of "${cut.stream}", and the rest has no record that belongs to it.`
      : 'no input record that belongs to it was found.'
    return endsAt(wanted.origin, reason)
  } catch (error) {
    return endsAt(trigger, `the input of "${producer}" could not be searched. ${reportOf(error).message}`)
  } finally {
    await reader.close()
  }
}
