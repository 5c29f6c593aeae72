import { type InputSpec, type ModuleSpec, timeInputsOf } from './catalog.js'
import { comparePositions, type Position } from './log.js'
import type { Progress, SlotGroup } from './step.js'
import { combine, later, type Standing } from './watermark.js'

/** Where a group of an instance's slots stands in an input. */
export function positionOf(input: InputSpec, progress: Progress, group: SlotGroup): Position {
  return (input.policy === 'broadcast' ? progress : group).positions[input.id] ?? input.start
}

/** The prefix of an input that all of these instances have passed. */
export function lowestPosition(input: InputSpec, instances: readonly Progress[]): Position {
  const positions = instances.flatMap((progress) => [
    progress.positions[input.id] ?? input.start,
    ...progress.groups.map((group) => positionOf(input, progress, group)),
  ])
  return positions.sort(comparePositions)[0] ?? input.start
}

/** The mark of the end at which these slots stand, if all their inputs have ended. It grows only with records. */
export function endReached(spec: ModuleSpec, progress: Progress, group: SlotGroup): number | undefined {
  const open = spec.inputs.some((input) => !input.feedback && positionOf(input, progress, group).status !== 'ended')
  return open ? undefined : markAt(spec, progress, group)
}

/** The mark that an end would have where these slots stand. */
export function markAt(spec: ModuleSpec, progress: Progress, group: SlotGroup): number {
  let mark = spec.endBase + 1
  for (const input of spec.inputs) if (!input.feedback) mark += positionOf(input, progress, group).offset
  return mark
}

export function inputStanding(spec: ModuleSpec, progress: Progress, group: SlotGroup): Standing {
  return combine(timeInputsOf(spec).map((input) => positionOf(input, progress, group)))
}

/** Where the inputs have brought these slots' watermark. It never goes back. */
export function inputWatermark(spec: ModuleSpec, progress: Progress, group: SlotGroup): number | null {
  const { status, watermark } = inputStanding(spec, progress, group)
  return status === 'ended' ? group.watermark : later(group.watermark, watermark)
}

/** Joins groups that have come to stand together, and drops empty ones. */
export function mergeGroups(groups: readonly SlotGroup[]): SlotGroup[] {
  if (groups.length === 1) return [...groups]
  const merged = new Map<string, SlotGroup>()
  for (const group of groups) {
    if (group.slots.length === 0) continue
    const places = Object.entries(group.positions).map(([input, { seq, row }]) => `${input} ${seq} ${row}`)
    const place = `${group.endMark} ${group.watermark} ${group.finished} ${places.sort()}`
    const slots = [...(merged.get(place)?.slots ?? []), ...group.slots]
    merged.set(place, { ...group, slots: slots.sort((a, b) => a - b) })
  }
  return [...merged.values()]
}
