import { isDeepStrictEqual } from 'node:util'
import type { ModuleSpec } from '../model/catalog.js'
import type { HostReport } from '../model/host.js'
import { limits } from '../model/limits.js'
import { isFinished, type ModuleRuntime, type Placement } from '../model/placement.js'
import { hostsFor } from './qualify.js'
import { balanced, interleaved, weightsOf } from './slots.js'
import { type Demand, spread } from './spread.js'

export interface Placed {
  spec: ModuleSpec
  runtime: ModuleRuntime
  /** What its load asks for, if anything: a count, and why if that is new. */
  count?: number | undefined
  decision?: Placement['decision']
  shedding?: boolean
  /** By slot, in thousandths of an instance. With `rebalances`, they move slots even if the count stays. */
  loads?: readonly number[]
  rebalances?: boolean
}

/** The placements that should change. */
export function place(modules: readonly Placed[], hosts: readonly HostReport[]): [module: string, Placement][] {
  const going = modules.filter(({ spec, runtime }) => !spec.paused && !isFinished(runtime))
  const demands = going.map((module) => demandOf(module, hosts))
  const seatings = spread(demands)
  return going.flatMap((module, index): [string, Placement][] => {
    const { count } = demands[index]!
    const seats = seatings[index]!
    const { placement } = module.runtime
    if (placement === null && seats[0] === null) return []
    const { decision = typeof module.spec.scaling === 'object' ? placement?.decision : undefined, shedding } = module
    const next: Placement = {
      ...(decision ? { decision } : {}),
      ...(shedding ? { shedding } : {}),
      count,
      hosts: [...seats, ...retiring(module.runtime, demands[index]!, seats)],
      owners: ownersOf(module, count),
    }
    return isDeepStrictEqual(next, placement) ? [] : [[module.spec.name, next]]
  })
}

/** How many instances a module should have now. */
export function countOf({ spec, runtime, count }: Placed, hosts: readonly HostReport[]): number {
  const placed = runtime.placement?.count
  // Its instances are doing their last work.
  if (runtime.terminated && placed !== undefined) return placed
  if (spec.scaling === undefined) return spec.instances
  if (spec.scaling !== 'per-host') return Math.min(Math.max(count ?? placed ?? 0, spec.instances), spec.scaling.max)
  return Math.min(hostsFor(spec, runtime, hosts).length, limits.instancesMax) || (placed ?? 1)
}

function demandOf(module: Placed, hosts: readonly HostReport[]): Demand {
  const { spec, runtime } = module
  // A rate limit is kept in a host's memory, and a source or a sink has connections and files open.
  const way =
    spec.rateLimit || spec.files
      ? 'together'
      : spec.kind !== 'module'
        ? 'staying'
        : spec.scaling === 'per-host'
          ? 'each'
          : 'spread'
  return {
    count: countOf(module, hosts),
    hosts: hostsFor(spec, runtime, hosts),
    current: runtime.placement?.hosts ?? [],
    way,
  }
}

/** Hosts for the ranks past the count, for as long as they run or have slots to hand over. */
function retiring(
  { ranks }: ModuleRuntime,
  { count, hosts, current }: Demand,
  seats: (string | null)[],
): (string | null)[] {
  if (ranks.every(({ epoch }) => epoch === 0)) return []
  const needed =
    ranks.findLastIndex(({ epoch, progress, incoming }) => epoch + progress.groups.length + incoming.length > 0) + 1
  return Array.from({ length: Math.max(0, needed - count) }, (_, index) => {
    return hosts.find(({ id }) => id === current[count + index])?.id ?? seats[index % count]!
  })
}

function ownersOf({ spec, runtime: { placement }, loads, rebalances }: Placed, count: number): number[] {
  if (spec.kind === 'source') return []
  if (placement?.count === count && !rebalances) return placement.owners
  return placement && spec.inputs.some(({ policy }) => policy === 'keyed')
    ? balanced(placement.owners, count, loads && weightsOf(loads))
    : interleaved(count)
}
