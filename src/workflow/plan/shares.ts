// How a collection is cut into pieces, and the pieces dealt to replicas.
import { leastIndex, range, sum } from 'd3-array'
import type { KeyRange, Ordering, Piece, Statistics } from '../../model/collection.js'

/** More would even the shares a little further, and cost a query and a batch each. */
const PIECES_PER_REPLICA = 8

/** Outputs are put together in the order of `number`, whoever made them. */
export type NumberedPiece = Piece & { number: number }

export interface Share {
  objects: number
  /** In their order. */
  pieces: NumberedPiece[]
}

export function wholeShare(objects: number): Share {
  return { objects, pieces: [{ by: 'place', from: 0, to: objects, number: 0 }] }
}

/** Equal stretches, as near as the collection can be cut. */
export function sharesByPlace({ objects, cuts }: Pick<Statistics, 'objects' | 'cuts'>, replicas: number): Share[] {
  const nearest = (place: number): number =>
    cuts === undefined ? Math.round(place) : (cuts[leastIndex(cuts, (cut) => Math.abs(cut - place)) ?? -1] ?? 0)
  const inner = range(1, replicas).map((rank) => nearest((objects * rank) / replicas))
  const starts = [...new Set([0, ...inner.filter((place) => place < objects)])]
  return starts.map((from, number) => {
    const to = starts[number + 1] ?? objects
    return { objects: to - from, pieces: [{ by: 'place', from, to, number }] }
  })
}

/** Whole ranges of the key, the largest first to whoever has least. No replica is left without any. */
export function sharesByKey(key: Ordering[], ranges: readonly KeyRange[], nodes: number): Share[] {
  const merged = mergedTo(ranges, PIECES_PER_REPLICA * nodes)
  const pieces = merged.map(({ from, objects }, number) => {
    const to = merged[number + 1]?.from
    // The outer bounds stay open, so that no object can fall outside them all.
    const piece: NumberedPiece = { by: 'key', key, ...(number > 0 ? { from } : {}), ...(to ? { to } : {}), number }
    return { piece, objects }
  })
  const hands = range(Math.min(nodes, pieces.length)).map((): typeof pieces => [])
  const sizeOf = (hand: typeof pieces): number => sum(hand, ({ objects }) => objects)
  for (const piece of pieces.toSorted((a, b) => b.objects - a.objects)) hands[leastIndex(hands, sizeOf)!]!.push(piece)
  return hands.map((hand) => ({
    objects: sizeOf(hand),
    pieces: hand.map(({ piece }) => piece).sort((a, b) => a.number - b.number),
  }))
}

/** Joins the smallest neighbours. */
function mergedTo(ranges: readonly KeyRange[], count: number): KeyRange[] {
  const merged = [...ranges]
  while (merged.length > count) {
    const at = leastIndex(range(merged.length - 1), (index) => merged[index]!.objects + merged[index + 1]!.objects)!
    merged.splice(at, 2, { from: merged[at]!.from, objects: merged[at]!.objects + merged[at + 1]!.objects })
  }
  return merged
}
