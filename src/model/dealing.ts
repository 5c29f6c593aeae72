// What an instance's progress becomes when it is given slots while it is not running.
import type { InputSpec, ModuleSpec } from './catalog.js'
import type { Position } from './log.js'
import type { Placement } from './placement.js'
import { mergeGroups } from './progress.js'
import { ALL_SLOTS } from './slots.js'
import type { Progress, SlotGroup } from './step.js'
import { combine } from './watermark.js'

export interface Holder<Local> {
  progress: Progress
  local?: Local | undefined
}

const FRESH: Progress = {
  groups: [{ slots: [...ALL_SLOTS], positions: {}, endMark: 0, watermark: null }],
  positions: {},
  endMark: 0,
  watermark: null,
  status: 'active',
  reach: 0,
  finished: false,
}

/** Deals all of a module's slots, each with its own position. */
export function deal<Local>(
  spec: ModuleSpec,
  { count, owners }: Pick<Placement, 'count' | 'owners'>,
  before: readonly Holder<Local>[],
  incoming: readonly Progress[] = [],
): Holder<Local>[] {
  const holders: readonly Holder<Local>[] = before.length > 0 ? before : [{ progress: FRESH }]
  const donors = [...holders.map(({ progress }) => progress), ...incoming]
  return Array.from({ length: count }, (_, rank) => {
    if (spec.kind === 'source') return { ...before[rank], progress: started(spec, before[rank]?.progress ?? FRESH) }
    const { progress, local } = holders[rank] ?? furthestOf(holders)
    const shares = donors.map((donor) => ({
      ...donor,
      groups: donor.groups
        .map((group) => ({ ...group, slots: group.slots.filter((slot) => owners[slot] === rank) }))
        .filter(({ slots }) => slots.length > 0),
    }))
    return { progress: started(spec, { ...progress, groups: [] }, shares), local }
  })
}

/** A further instance for a module that is running. It has seen all that the furthest has. */
export function newcomerTo<Local>(holders: readonly Holder<Local>[]): Holder<Local> {
  const { progress, local } = furthestOf(holders)
  const { failures: _failures, prepared: _prepared, ...rest } = progress
  return { progress: { ...rest, groups: [], endMark: 0 }, local }
}

/** An instance about to start, with the module's present inputs and any slots that were handed to it. */
export function started(spec: ModuleSpec, progress: Progress, incoming: readonly Progress[] = []): Progress {
  // A source is asked for more on every start, so it has not ended until it says so again.
  if (spec.kind === 'source') return { ...progress, groups: [], endMark: 0, status: 'active' }
  const { prepared: _prepared, work: _work, ...kept } = progress
  const dealt = spec.inputs.filter((input) => input.policy !== 'broadcast')
  const holding = [progress, ...incoming].filter(({ groups }) => groups.length > 0)
  const parts = holding.length > 0 ? holding : [progress]
  const groups = mergeGroups(
    parts.flatMap((part) => part.groups.map((group) => ({ ...group, positions: positionsIn(dealt, group.positions) }))),
  )
  return {
    ...kept,
    groups,
    positions: positionsIn(spec.inputs, progress.positions),
    endMark: endMarkOf(groups),
    watermark: combine(parts.map(({ watermark }) => ({ status: 'active', watermark }))).watermark,
    status: 'active',
    reach: Math.min(...parts.map(({ reach }) => reach)),
    finished: parts.every(({ finished }) => finished),
  }
}

export function endMarkOf(groups: readonly SlotGroup[]): number {
  return groups.length === 0 ? 0 : Math.min(...groups.map(({ endMark }) => endMark))
}

function furthestOf<Local>(holders: readonly Holder<Local>[]): Holder<Local> {
  const reach = ({ progress }: Holder<Local>): number =>
    Object.values(progress.positions).reduce((sum, { seq, offset }) => sum + seq + offset, 0)
  return holders.reduce((best, each) => (reach(each) > reach(best) ? each : best))
}

function positionsIn(inputs: InputSpec[], known: Record<string, Position>): Record<string, Position> {
  return Object.fromEntries(inputs.map(({ id, start }) => [id, known[id] ?? start]))
}
