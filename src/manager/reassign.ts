import type { InputSpec, ModuleSpec } from '../model/catalog.js'
import type { Position } from '../model/log.js'
import { mergeGroups } from '../model/progress.js'
import { ALL_SLOTS } from '../model/slots.js'
import type { Progress } from '../model/step.js'
import { combine } from '../model/watermark.js'

interface Holder {
  progress: Progress
  local?: Uint8Array
}

const FRESH: Holder = {
  progress: {
    groups: [{ slots: [...ALL_SLOTS], positions: {}, endMark: 0, watermark: null }],
    positions: {},
    endMark: 0,
    watermark: null,
    status: 'active',
    reach: 0,
    finished: false,
  },
}

/** Deals a module's slots, each with its own position, to the number of instances that it should have now. */
export function reassign(spec: ModuleSpec, before: readonly Holder[]): Holder[] {
  const ranks = Array.from({ length: spec.instances }, (_, rank) => rank)
  if (spec.kind === 'source') {
    // A source is asked for more on every start, so it has not ended until it says so again.
    return ranks.map((rank) => {
      const { progress, local } = before[rank] ?? FRESH
      return { progress: { ...progress, groups: [], endMark: 0, status: 'active' }, local }
    })
  }
  const donors = before.length > 0 ? before : [FRESH]
  const furthest = donors.reduce((best, each) => (reach(each) > reach(best) ? each : best))
  const lowest = combine(donors.map(({ progress }) => ({ status: 'active', watermark: progress.watermark }))).watermark
  const dealt = spec.inputs.filter((input) => input.policy !== 'broadcast')
  const groups = donors.flatMap((donor) => donor.progress.groups)
  return ranks.map((rank) => {
    const { progress, local } = donors[rank] ?? furthest
    const own = mergeGroups(
      groups.map((group) => ({
        ...group,
        slots: group.slots.filter((slot) => slot % spec.instances === rank),
        positions: positionsIn(dealt, group.positions),
      })),
    )
    const endMark = Math.min(...own.map((group) => group.endMark))
    const finished =
      donors.every((donor) => donor.progress.finished) || (progress.finished && donors.length === ranks.length)
    const watermark = donors.length === ranks.length ? progress.watermark : lowest
    const positions = positionsIn(spec.inputs, progress.positions)
    return { progress: { ...progress, groups: own, positions, endMark, watermark, status: 'active', finished }, local }
  })
}

function reach({ progress }: Holder): number {
  return Object.values(progress.positions).reduce((sum, { seq, offset }) => sum + seq + offset, 0)
}

function positionsIn(inputs: InputSpec[], known: Record<string, Position>): Record<string, Position> {
  return Object.fromEntries(inputs.map(({ id, start }) => [id, known[id] ?? start]))
}
