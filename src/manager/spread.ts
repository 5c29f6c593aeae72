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
}

/**
 * By rank, the host of each instance of each module. A module's instances are in proportion to the hosts' capacities,
 * to within one, and what rounding leaves over evens out the hosts' whole loads. An instance stays where it can.
 */
export function spread(demands: readonly Demand[]): (string | null)[][] {
  const loads = new Map<string, number>()
  const loadOf = ({ id }: Host): number => loads.get(id) ?? 0
  const seat = ({ seats }: Seating, rank: number, host: Host): void => {
    const old = seats[rank]
    if (old) loads.set(old.id, loadOf(old) - 1)
    loads.set(host.id, loadOf(host) + 1)
    seats[rank] = host
  }
  // What one more instance adds to the sum of load² / capacity, which is least when loads follow capacities.
  const cost = (host: Host, more = 1): number => (2 * loadOf(host) + more) / host.capacity
  const cheapest = (hosts: readonly Host[]): Host | undefined => hosts.toSorted((a, b) => cost(a) - cost(b))[0]
  const seatings = demands.map((demand): Seating => ({ ...demand, seats: Array.from({ length: demand.count }) }))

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
      for (const [rank, from] of [...seating.seats.entries()].reverse()) {
        if (!from || heldBy(seating, from) <= Math.floor(shareOf(seating, from))) continue
        const to = cheapest(openTo(seating))
        if (!to || cost(to) >= cost(from, -1)) continue
        seat(seating, rank, to)
        moved = true
      }
    }
  }
  return seatings.map(({ seats }) => seats.map((host) => host?.id ?? null))
}

function shareOf({ count, hosts, way }: Demand, host: Host): number {
  const share =
    way === 'each'
      ? count / hosts.length
      : (count * host.capacity) / hosts.reduce((sum, each) => sum + each.capacity, 0)
  // So that three thirds are one.
  return Math.round(share * 1e6) / 1e6
}

function heldBy({ seats }: Seating, host: Host): number {
  return seats.filter((each) => each === host).length
}

/** The instances that may stay, while leaving enough for every host to have its share, rounded down. */
function kept(seating: Seating): [rank: number, Host][] {
  const { count, hosts, current, way } = seating
  const present = current.slice(0, count).map((id) => hosts.find((host) => host.id === id))
  const first = present.find((host) => host !== undefined)
  const held = new Map<Host, number>()
  let spare = count - hosts.reduce((sum, host) => sum + Math.floor(shareOf(seating, host)), 0)
  const stays = (host: Host): boolean => {
    if (way === 'together' || way === 'staying') return way === 'staying' || host === first
    const [has, share] = [held.get(host) ?? 0, shareOf(seating, host)]
    if (has >= Math.floor(share) && (has >= Math.ceil(share) || spare-- <= 0)) return false
    held.set(host, has + 1)
    return true
  }
  return present.flatMap((host, rank): [number, Host][] => (host && stays(host) ? [[rank, host]] : []))
}

/** The hosts that may have a further instance. */
function openTo(seating: Seating): readonly Host[] {
  const { hosts, seats, way } = seating
  const first = seats.find((host) => host !== undefined)
  if (way === 'together') return first ? [first] : hosts
  const below = (round: (share: number) => number): Host[] =>
    hosts.filter((host) => heldBy(seating, host) < round(shareOf(seating, host)))
  return below(Math.floor).length > 0 ? below(Math.floor) : below(Math.ceil)
}
