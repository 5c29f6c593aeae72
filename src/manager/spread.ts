// Which host runs which instance.
import type { HostReport } from '../model/host.js'

type Host = Pick<HostReport, 'id' | 'capacity'>

export interface Demand {
  count: number
  /** Those that can run it. */
  hosts: readonly Host[]
  /** By rank: where its instances are now. */
  current: readonly (string | null)[]
  /** `each` is one on every host, and `together` is all on one. The last two are not moved just to even the load. */
  way: 'spread' | 'each' | 'together' | 'staying'
}

interface Seating extends Demand {
  seats: (Host | undefined)[]
  /** For each of its hosts, in their order. */
  stakes: Map<Host, { share: number; held: number }>
}

/**
 * By rank, the host of each instance of each module. A module's instances are in proportion to the hosts' capacities,
 * to within one, and what rounding leaves over evens out the hosts' whole loads. An instance stays where it can.
 */
export function spread(demands: readonly Demand[]): (string | null)[][] {
  const loads = new Map<string, number>()
  const loadOf = ({ id }: Host): number => loads.get(id) ?? 0
  const seat = ({ seats, stakes }: Seating, rank: number, host: Host): void => {
    const old = seats[rank]
    if (old) loads.set(old.id, loadOf(old) - 1)
    loads.set(host.id, loadOf(host) + 1)
    if (old) stakes.get(old)!.held--
    stakes.get(host)!.held++
    seats[rank] = host
  }
  // What one more instance adds to the sum of load² / capacity, which is least when loads follow capacities.
  const cost = (host: Host, more = 1): number => (2 * loadOf(host) + more) / host.capacity
  const cheapest = (hosts: readonly Host[]): Host | undefined => {
    let [best, least] = [hosts[0], Number.POSITIVE_INFINITY]
    for (const host of hosts) if (cost(host) < least) [best, least] = [host, cost(host)]
    return best
  }
  const seatings = demands.map(seatingOf)

  for (const seating of seatings) for (const [rank, host] of kept(seating)) seat(seating, rank, host)
  // Those with the least choice go first.
  for (const seating of seatings.toSorted((a, b) => a.hosts.length - b.hosts.length)) {
    for (const [rank, taken] of seating.seats.entries()) {
      const host = taken ? undefined : cheapest(openTo(seating))
      if (host) seat(seating, rank, host)
    }
  }
  for (let moved = true; moved; ) {
    moved = false
    for (const seating of seatings.filter(({ way }) => way === 'spread')) {
      let to = cheapest(openTo(seating))
      for (const [rank, from] of [...seating.seats.entries()].reverse()) {
        if (!from || !to || cost(to) >= cost(from, -1)) continue
        const { held, share } = seating.stakes.get(from)!
        if (held <= Math.floor(share)) continue
        seat(seating, rank, to)
        to = cheapest(openTo(seating))
        moved = true
      }
    }
  }
  return seatings.map(({ seats }) => seats.map((host) => host?.id ?? null))
}

function seatingOf(demand: Demand): Seating {
  const { count, hosts, way } = demand
  const weightOf = ({ capacity }: Host): number => (way === 'each' ? 1 : capacity)
  const total = hosts.reduce((sum, host) => sum + weightOf(host), 0)
  // Rounded, so that three thirds are one.
  const shareOf = (host: Host): number => Math.round(((count * weightOf(host)) / total) * 1e6) / 1e6
  const stakes = new Map(hosts.map((host) => [host, { share: shareOf(host), held: 0 }]))
  return { ...demand, seats: Array.from({ length: count }), stakes }
}

/** The instances that may stay, while leaving enough for every host to have its share, rounded down. */
function kept(seating: Seating): [rank: number, Host][] {
  const { count, hosts, current, way, stakes } = seating
  const present = current.slice(0, count).map((id) => hosts.find((host) => host.id === id))
  const first = present.find((host) => host !== undefined)
  const held = new Map<Host, number>()
  let spare = count - hosts.reduce((sum, host) => sum + Math.floor(stakes.get(host)!.share), 0)
  const stays = (host: Host): boolean => {
    if (way === 'together' || way === 'staying') return way === 'staying' || host === first
    const [has, share] = [held.get(host) ?? 0, stakes.get(host)!.share]
    if (has >= Math.floor(share) && (has >= Math.ceil(share) || spare-- <= 0)) return false
    held.set(host, has + 1)
    return true
  }
  return present.flatMap((host, rank): [number, Host][] => (host && stays(host) ? [[rank, host]] : []))
}

/** The hosts that may have a further instance. */
function openTo({ hosts, seats, way, stakes }: Seating): readonly Host[] {
  const first = seats.find((host) => host !== undefined)
  if (way === 'together') return first ? [first] : hosts
  const below = (round: (share: number) => number): Host[] =>
    hosts.filter((host) => stakes.get(host)!.held < round(stakes.get(host)!.share))
  const owed = below(Math.floor)
  return owed.length > 0 ? owed : below(Math.ceil)
}
