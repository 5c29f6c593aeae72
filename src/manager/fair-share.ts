import type { HostReport } from '../model/host.js'

export interface Wish {
  min: number
  wanted: number
  /** Those that can run it. */
  hosts: readonly Pick<HostReport, 'id' | 'capacity'>[]
}

/**
 * Shares the hosts' capacity among modules that size themselves, an instance at a time to whichever has the fewest.
 * So none gets more while one that has fewer could use it. Each gets its `min` in any case.
 */
export function fairShares(wishes: readonly Wish[]): number[] {
  const free = new Map(wishes.flatMap(({ hosts }) => hosts.map(({ id, capacity }) => [id, capacity])))
  const takeFrom = ({ hosts }: Wish, needed: boolean): boolean => {
    const [roomiest] = hosts.toSorted((a, b) => free.get(b.id)! - free.get(a.id)!)
    if (roomiest === undefined || (free.get(roomiest.id)! < 1 && !needed)) return false
    free.set(roomiest.id, free.get(roomiest.id)! - 1)
    return true
  }
  // Those with the least choice go first.
  const turns = [...wishes.entries()].sort(([, a], [, b]) => a.hosts.length - b.hosts.length)
  for (const [, wish] of turns) for (let given = 0; given < wish.min; given++) takeFrom(wish, true)
  const shares = wishes.map(({ min }) => min)
  for (let level = 1; wishes.some(({ wanted }) => wanted > level); level++) {
    for (const [index, wish] of turns)
      if (shares[index] === level && wish.wanted > level && takeFrom(wish, false)) shares[index]!++
  }
  return shares
}
