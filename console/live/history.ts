// What this page has seen of the system. The host keeps no history of its figures.
import type { ModuleStatus, Status, TokenStatus } from '../../src/client/types.js'
import type { WorkflowStatus } from '../../src/client/workflows/types.js'
import { total } from '../format.js'

export const HISTORY_MS = 600_000
/** Samples further apart than this have a time between them of which nothing is known. */
export const GAP_MS = 5000
const RATE_SAMPLES = 4

export interface StreamFigures {
  name: string
  written: number
  records: number
  bytes: number
  ended: boolean
}

/** The answer of `GET status`. */
export interface Snapshot extends Status {
  now: Date
  token: TokenStatus
  streams: StreamFigures[]
  workflows: WorkflowStatus[]
}

export interface ModuleSample extends Pick<ModuleStatus, 'inputRate' | 'outputRate' | 'lag' | 'busy' | 'held'> {
  at: number
  instances: number
  p50: number | null
  p99: number | null
}

export interface StreamSample {
  at: number
  written: number
  /** It takes two samples to know one. */
  rate: number | null
}

export interface History {
  modules: ReadonlyMap<string, ModuleSample[]>
  streams: ReadonlyMap<string, StreamSample[]>
  totals: { at: number; rate: number | null; lag: number; instances: number }[]
}

export const NO_HISTORY: History = { modules: new Map(), streams: new Map(), totals: [] }

function added<S extends { at: number }>(samples: readonly S[] | undefined, sample: S): S[] {
  return [...(samples ?? []).filter(({ at }) => at > sample.at - HISTORY_MS && at < sample.at), sample]
}

function moduleSampleOf({ inputRate, outputRate, lag, busy, held, hosts, latency }: ModuleStatus, at: number) {
  const [p50, p99] = [latency?.p50 ?? null, latency?.p99 ?? null]
  return { at, inputRate, outputRate, lag, busy, held, instances: hosts.length, p50, p99 }
}

function streamSampleOf(earlier: readonly StreamSample[], written: number, at: number): StreamSample {
  // A reset empties a stream, and so lowers its count.
  const since = earlier.slice(-RATE_SAMPLES).find((each) => each.written <= written && each.at > at - GAP_MS)
  const base = since ?? earlier.at(-1)
  return {
    at,
    written,
    rate: base && at > base.at ? Math.max(0, (1000 * (written - base.written)) / (at - base.at)) : null,
  }
}

export function historyWith(history: History, snapshot: Snapshot): History {
  const at = snapshot.now.getTime()
  const modules = new Map(
    snapshot.modules.map((each) => [each.name, added(history.modules.get(each.name), moduleSampleOf(each, at))]),
  )
  const streams = new Map(
    snapshot.streams.map(({ name, written }) => {
      const earlier = history.streams.get(name) ?? []
      return [name, added(earlier, streamSampleOf(earlier, written, at))]
    }),
  )
  const totals = added(history.totals, {
    at,
    rate: history === NO_HISTORY ? null : total([...streams.values()], (samples) => samples.at(-1)!.rate ?? 0),
    lag: total(snapshot.modules, ({ lag }) => lag),
    instances: total(snapshot.modules, ({ hosts }) => hosts.length),
  })
  return { modules, streams, totals }
}

export function rateOf(history: History, stream: string): number {
  return history.streams.get(stream)?.at(-1)?.rate ?? 0
}
