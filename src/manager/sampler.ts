import type { InputSpec, ModuleSpec } from '../model/catalog.js'
import type { Load, ModuleReport } from '../model/host.js'
import { latencyOf } from '../model/latencies.js'
import type { ModuleRuntime } from '../model/placement.js'
import { lowestPosition, positionOf } from '../model/progress.js'
import type { Sample } from '../model/scaling.js'
import { SLOT_COUNT, type Slot } from '../model/slots.js'
import type { Progress } from '../model/step.js'
import { type History, NO_HISTORY, withSample } from './policies/history.js'

const LOAD_MS = 5000
/** With fewer, the busiest key is so by chance. */
const KEYED_RECORDS_MIN = 50

/** A module as the store shows it at one moment. */
export interface Glance {
  now: number
  spec: ModuleSpec
  runtime: ModuleRuntime
  report: ModuleReport | undefined
  /** How many records a stream has ever had. */
  offsetOf(stream: string): number
}

interface Totals {
  at: number
  /** Totals can be compared only while this stays the same. */
  basis: string
  arrived: number
  /** By positions, which give the backlog. They are too rough for a rate where keys are uneven. */
  reached: number
  /** By epoch. */
  work: Map<number, NonNullable<Progress['work']>>
}

/** Turns glances at one module into the samples that policies are given. */
export class Sampler {
  history: History = NO_HISTORY
  /** Of the last few seconds. */
  load: Load | undefined
  private last: Totals | undefined

  get samples(): readonly Sample[] {
    return this.history.samples
  }

  note(glance: Glance): void {
    const { last } = this
    const totals = totalsOf(glance)
    this.last = totals
    if (last?.basis !== totals.basis || totals.at <= last.at) return
    const spent = (part: 'busyMs' | 'heldMs' | 'passed'): number =>
      [...totals.work].reduce((sum, [epoch, work]) => sum + work[part] - (last.work.get(epoch)?.[part] ?? 0), 0)
    const { runtime, report } = glance
    const ms = totals.at - last.at
    const sample: Sample = {
      at: totals.at,
      ms,
      instances: runtime.ranks.filter(({ host, progress }) => host !== null && progress.groups.length > 0).length,
      arrived: Math.max(0, totals.arrived - last.arrived),
      finished: spent('passed'),
      backlog: Math.max(0, Math.round(totals.arrived - totals.reached)),
      busyMs: spent('busyMs'),
      // A long wait is counted as it goes, and not again when its step reports it.
      heldMs: Math.max((report?.stalled ?? 0) * ms, Math.min(spent('heldMs'), runtime.ranks.length * ms)),
      latency: report?.latencies ? latencyOf(report.latencies) : null,
      hottest: hottestOf(report),
    }
    this.history = withSample(this.history, sample)
    this.load = loadOf(this.samples)
  }
}

function loadOf(samples: readonly Sample[]): Load {
  const since = samples.at(-1)!.at - LOAD_MS
  const recent = sumOf(samples.slice(samples.findLastIndex(({ at }) => at <= since) + 1))
  const { finished, busyMs } = recent.busyMs > 0 ? recent : sumOf(samples)
  const shareOf = (ms: number): number => Math.min(1, recent.instanceMs && ms / recent.instanceMs)
  return {
    arrivalRate: (1000 * recent.arrived) / recent.ms,
    trueRate: finished > 0 && busyMs > 0 ? (1000 * finished) / busyMs : null,
    busy: shareOf(recent.busyMs),
    held: shareOf(recent.heldMs),
  }
}

function sumOf(
  samples: readonly Sample[],
): Record<'ms' | 'instanceMs' | 'arrived' | 'finished' | 'busyMs' | 'heldMs', number> {
  const sum = { ms: 0, instanceMs: 0, arrived: 0, finished: 0, busyMs: 0, heldMs: 0 }
  for (const { ms, instances, arrived, finished, busyMs, heldMs } of samples) {
    sum.ms += ms
    sum.instanceMs += ms * instances
    sum.arrived += arrived
    sum.finished += finished
    sum.busyMs += busyMs
    sum.heldMs += heldMs
  }
  return sum
}

/** The share of a module's work that its busiest key takes. */
export function hottestOf(report: ModuleReport | undefined): number {
  const { keyed } = report ?? {}
  const total = keyed?.slots.reduce((sum, load) => sum + load, 0)
  return keyed && total && keyed.records >= KEYED_RECORDS_MIN ? Math.min(1, keyed.keyLoad / total) : 0
}

function totalsOf({ now, spec, runtime, offsetOf }: Glance): Totals {
  const dealt = spec.inputs.filter(({ policy }) => policy !== 'broadcast')
  const inputs = dealt.length > 0 ? dealt : spec.inputs
  return {
    at: now,
    basis: JSON.stringify([spec.generation, inputs.map(({ id }) => id)]),
    arrived: inputs.reduce((sum, { stream }) => sum + offsetOf(stream), 0),
    reached: inputs.reduce((sum, input) => sum + reachedIn(input, runtime.instances), 0),
    work: new Map(runtime.ranks.flatMap(({ epoch, progress: { work } }) => (epoch > 0 && work ? [[epoch, work]] : []))),
  }
}

/** Exact for records that are dealt by their place. Keyed ones are taken to be spread evenly over the slots. */
function reachedIn(input: InputSpec, instances: readonly Progress[]): number {
  if (input.policy === 'broadcast' || instances.length === 0) return lowestPosition(input, instances).offset
  const before = (offset: number, slots: Slot[]): number =>
    input.policy === 'keyed'
      ? (offset * slots.length) / SLOT_COUNT
      : Math.floor(offset / SLOT_COUNT) * slots.length + slots.filter((slot) => slot < offset % SLOT_COUNT).length
  return instances
    .flatMap((progress) =>
      progress.groups.map((group) => before(positionOf(input, progress, group).offset, group.slots)),
    )
    .reduce((sum, records) => sum + records, 0)
}
