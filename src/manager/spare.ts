// Gives workflows' tasks the capacity that modules leave.
import { isDeepStrictEqual } from 'node:util'
import type { ModuleSpec } from '../model/catalog.js'
import type { HostReport } from '../model/host.js'
import type { ModuleRuntime, Placement } from '../model/placement.js'
import { hostsFor } from './qualify.js'

/** A replica has low priority, so it may have a place of which modules need most. */
const PLACE_SHARE_MIN = 0.25
/** A replica that moves takes its present call again, so it first waits to see whether its host has room again. */
const RESTING_MS_MAX = 30_000

export interface Seated {
  spec: ModuleSpec
  runtime: ModuleRuntime
}

/**
 * By host: how many replicas it has room for. A module needs the share of its instances that is `busy`, and
 * whatever its policy has added counts in full, from the moment that it is asked for.
 */
export function roomsOf(
  modules: readonly (Seated & { busy: number })[],
  hosts: readonly HostReport[],
): Map<string, number> {
  const needs = new Map<string | null, number>()
  for (const { spec, runtime, busy } of modules) {
    if (spec.paused || runtime.placement === null) continue
    const { count, hosts: seats } = runtime.placement
    const added = typeof spec.scaling === 'object' ? count - spec.instances : 0
    for (const host of seats.slice(0, count)) needs.set(host, (needs.get(host) ?? 0) + Math.max(busy, added / count))
  }
  return new Map(
    hosts.map(({ id, capacity }) => [id, Math.max(0, Math.ceil(capacity - (needs.get(id) ?? 0) - PLACE_SHARE_MIN))]),
  )
}

interface Replica {
  workflow: string
  rank: number
  able: string[]
  host: string | null
  state: 'working' | 'resting' | 'waiting'
  restedMs: number
}

/** The placements of tasks that should change. `nodes` is by workflow: how many of its replicas may work at once. */
export function placeTasks(
  tasks: readonly Seated[],
  hosts: readonly HostReport[],
  rooms: ReadonlyMap<string, number>,
  nodes: ReadonlyMap<string, number>,
  now: number,
): [module: string, Placement][] {
  const going = tasks.filter(({ spec }) => !spec.paused)
  const replicas = going.map((task) => replicasOf(task, hosts, now))
  const [free, allowed] = [new Map(rooms), new Map(nodes)]
  const working = new Set<Replica>()
  const seat = (replica: Replica, among: readonly string[]): void => {
    const [host] = among.toSorted((a, b) => free.get(b)! - free.get(a)!)
    if (host === undefined || free.get(host)! < 1 || !(allowed.get(replica.workflow)! > 0)) return
    free.set(host, free.get(host)! - 1)
    allowed.set(replica.workflow, allowed.get(replica.workflow)! - 1)
    replica.host = host
    working.add(replica)
  }
  // By rank, so that independent activities run side by side.
  const inTurn = replicas.flat().sort((a, b) => a.rank - b.rank)
  for (const state of ['working', 'resting'])
    for (const replica of inTurn) if (replica.state === state) seat(replica, [replica.host!])
  for (const replica of inTurn)
    if (!working.has(replica) && (replica.host === null || replica.restedMs > RESTING_MS_MAX))
      seat(replica, replica.able)

  return going.flatMap(({ spec, runtime: { placement } }, index): [string, Placement][] => {
    const own = replicas[index]!
    const seats = Array.from(
      { length: spec.instances },
      (_, rank) => own.find((each) => each.rank === rank)?.host ?? null,
    )
    const ranks = own.filter((replica) => replica.host !== null && !working.has(replica)).map(({ rank }) => rank)
    const since = ranks.map((rank) => [rank, placement?.resting?.[rank] ?? now])
    const resting = ranks.length > 0 ? { resting: Object.fromEntries(since) } : {}
    const next = { count: spec.instances, hosts: seats, owners: [], ...resting }
    const isNews = placement === null ? seats.some(Boolean) : !isDeepStrictEqual(next, placement)
    return isNews ? [[spec.name, next]] : []
  })
}

/** Those that have work left. */
function replicasOf({ spec, runtime }: Seated, hosts: readonly HostReport[], now: number): Replica[] {
  const { placement, ranks } = runtime
  const able = hostsFor(spec, runtime, hosts).map(({ id }) => id)
  return Array.from({ length: spec.instances }, (_, rank): Replica[] => {
    if (ranks[rank]?.progress.finished) return []
    const host = able.find((id) => id === placement?.hosts[rank]) ?? null
    const since = placement?.resting?.[rank]
    const state = host === null ? 'waiting' : since === undefined ? 'working' : 'resting'
    return [{ workflow: spec.task!.workflow, rank, able, host, state, restedMs: now - (since ?? now) }]
  }).flat()
}
