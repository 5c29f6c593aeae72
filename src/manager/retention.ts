import { type Catalog, logStreamOf, type ModuleSpec, type StreamSpec, shedStreamOf } from '../model/catalog.js'
import { limits } from '../model/limits.js'
import type { Head } from '../model/log.js'
import { lowestPosition } from '../model/progress.js'
import type { Progress } from '../model/step.js'

/** How long an idempotency key is remembered, at least. */
export const KEY_LIFE_MS = 7 * 24 * 60 * 60 * 1000

/** Watermark and idle entries have no bytes, so a size bounds their number: to this, and as many as batches could be. */
const EMPTY_ENTRIES_MAX = 1_000_000
const BATCH_BYTES_MIN = 32

export interface Standings {
  now: number
  catalog: Catalog
  heads: readonly Head[]
  modules: readonly { name: string; instances: readonly Progress[]; redriven: { shed: number } }[]
}

/** Someone other than a module whose entries must stay: all from `seq` on, or all if that is not known yet. */
export interface Reader {
  readonly stream: string
  readonly seq: number | undefined
}

/** What may go of a stream: the entries that lie before all of these bounds. */
export interface Cut {
  stream: string
  unreadSeq: number
  storedAt: number
  /** The newest so many bytes stay, but for the entries before `surplusSeq`. */
  size?: { lastBytes: number; surplusSeq: number }
}

/** Entries younger than `graceMs` stay under every rule, so that a follower that keeps up gets them. */
export function cutsOf(standings: Standings, readers: readonly Reader[], graceMs: number): Cut[] {
  const logs = standings.heads.filter(({ stream }) => stream.startsWith(logStreamOf('')))
  const kept = logs.map(({ stream }): StreamSpec => ({ name: stream, retain: { bytes: limits.logBytesMax } }))
  return [...standings.catalog.streams, ...kept].flatMap((spec) => cutOf(spec, standings, readers, graceMs) ?? [])
}

function cutOf(spec: StreamSpec, standings: Standings, readers: readonly Reader[], graceMs: number): Cut | undefined {
  const { name: stream, retain } = spec
  const head = standings.heads.find((each) => each.stream === stream)
  if (retain === undefined || head === undefined) return undefined
  if (standings.catalog.workflows?.some(({ state, reads }) => state === 'running' && reads.includes(stream)))
    return undefined
  // Shed records are unread until they have been brought back.
  if (standings.modules.some(({ name, redriven }) => shedStreamOf(name) === stream && redriven.shed < head.offset))
    return undefined
  const positions = standings.catalog.modules.flatMap((module) => positionsIn(stream, module, standings))
  // Until a stream has a consumer, none of it has been read.
  if (retain === 'until-read' && positions.length === 0) return undefined
  const held = readers.filter((reader) => reader.stream === stream).map(({ seq }) => seq ?? 0)
  const unreadSeq = Math.min(head.seq, ...positions, ...held)
  if (unreadSeq <= head.firstSeq) return undefined

  const keptSince = (ageMs: number): number => standings.now - Math.max(ageMs, graceMs) + 1
  if (retain === 'until-read') return { stream, unreadSeq, storedAt: keptSince(0) }
  if ('ageMs' in retain) return { stream, unreadSeq, storedAt: keptSince(retain.ageMs) }
  const surplusSeq = head.seq - EMPTY_ENTRIES_MAX - Math.ceil(retain.bytes / BATCH_BYTES_MIN)
  if (head.bytes < retain.bytes && surplusSeq <= head.firstSeq) return undefined
  return { stream, unreadSeq, storedAt: keptSince(0), size: { lastBytes: retain.bytes, surplusSeq } }
}

/** Whatever its state: a module that is paused, failed, terminated or not yet started may still go on from here. */
function positionsIn(stream: string, { name, inputs }: ModuleSpec, { modules }: Standings): number[] {
  const instances = modules.find((each) => each.name === name)?.instances ?? []
  return inputs.filter((input) => input.stream === stream).map((input) => lowestPosition(input, instances).seq)
}
