import type { Slot } from './slots.js'
import type { Progress } from './step.js'

/** Where the manager wants a module's instances and slots. Hosts converge on it. Plain JSON. */
export interface Placement {
  count: number
  /** By rank: a host's id, or null if none can run it. Ranks from `count` on are handing over their last slots. */
  hosts: (string | null)[]
  /** By slot: a rank below `count`. None for a source. */
  owners: number[]
  /** Why the count last changed, if the load changed it. */
  decision?: { at: number; reason: string }
  shedding?: true
  /** By rank: since when a task's replica has given its capacity back. It keeps its work in hand. */
  resting?: Record<number, number>
}

export interface Rank {
  /** The live host that has claimed it. */
  host: string | null
  /** Of the latest claim; 0 with none in force. */
  epoch: number
  progress: Progress
  /** Slots that are on their way to it. */
  incoming: { id: number; progress: Progress }[]
}

export interface ModuleRuntime {
  name: string
  terminated: boolean
  /** Null until it is first placed. */
  placement: Placement | null
  /** The machine on which it has used its files. */
  home: string | null
  /** Of the claims that are in force. */
  build: string
  /** The dead letters and shed records before these offsets have been given to it again. */
  redriven: { dead: number; shed: number }
  ranks: Rank[]
  /** Where all its slots stand: the progress of each rank, and then of each handover that is under way. */
  instances: Progress[]
}

/** It was terminated, and all its instances have done their last work. */
export function isFinished({ terminated, instances }: ModuleRuntime): boolean {
  return terminated && instances.every((progress) => progress.finished)
}

/** The live hosts that have claimed any of its instances. */
export function hostsOf({ ranks }: ModuleRuntime): string[] {
  return [...new Set(ranks.flatMap(({ host }) => host ?? []))]
}

export function slotsOf({ groups }: Progress): Slot[] {
  // Many times quicker than `flatMap`.
  return ([] as Slot[]).concat(...groups.map(({ slots }) => slots))
}

/** It has just the instances that it should, and each has its own slots. */
export function isDealt({ placement, ranks }: Pick<ModuleRuntime, 'placement' | 'ranks'>): boolean {
  return (
    ranks.length === placement?.count &&
    ranks.every(
      ({ progress, incoming }, rank) =>
        incoming.length === 0 && slotsOf(progress).every((slot) => placement.owners[slot] === rank),
    )
  )
}
