// The records that a database has taken, and that the store has not yet seen the sink pass.
import type { InputPosition } from '../../define/sink.js'

const MESSAGE_LENGTH_MAX = 1000
/** For one transaction, whose entry must fit in a MongoDB document. */
const MESSAGES_LENGTH_MAX = 1_000_000

/** Of one input: its last record that is done with, and the refusals up to there, by offset. */
export interface Mark extends InputPosition {
  refused: [offset: number, message: string][]
}

/** Reasons, by the index of the record. */
export type Refusals = Map<number, string>

export function marksOf(positions: readonly InputPosition[], refusals: Refusals): Mark[] {
  const last = new Map(positions.map((position) => [position.input, position]))
  const marks = new Map([...last].map(([input, position]): [string, Mark] => [input, { ...position, refused: [] }]))
  let room = MESSAGES_LENGTH_MAX
  for (const [index, message] of refusals) {
    const { input, offset } = positions[index]!
    const kept = message.slice(0, room > 0 ? MESSAGE_LENGTH_MAX : 60)
    room -= kept.length
    marks.get(input)!.refused.push([offset, kept])
  }
  return [...marks.values()]
}

export function merged(earlier: readonly Mark[], later: readonly Mark[]): Mark[] {
  const marks = new Map(earlier.map((mark) => [mark.input, mark]))
  for (const mark of later) {
    marks.set(mark.input, { ...mark, refused: [...(marks.get(mark.input)?.refused ?? []), ...mark.refused] })
  }
  return [...marks.values()]
}

/** The indexes of the records that are yet to be written; undefined if the marks were made on other records. */
export function unwritten(positions: readonly InputPosition[], ahead: readonly Mark[]): number[] | undefined {
  const unreached = new Map(ahead.map((mark) => [mark.input, mark]))
  const indexes: number[] = []
  for (const [index, { input, offset, storedAt }] of positions.entries()) {
    const mark = unreached.get(input)
    if (mark === undefined) indexes.push(index)
    else if (offset === mark.offset && storedAt === mark.storedAt) unreached.delete(input)
    else if (offset >= mark.offset || storedAt > mark.storedAt) return undefined
  }
  return indexes
}

/** For records that are all done with: which were refused, and what is still ahead after them. */
export function passed(
  positions: readonly InputPosition[],
  ahead: readonly Mark[],
): { refusals: Refusals; ahead: Mark[] } {
  const refusals: Refusals = new Map()
  const reasons = new Map(ahead.map(({ input, refused }) => [input, new Map(refused)]))
  const reached = new Map<string, number>()
  for (const [index, { input, offset }] of positions.entries()) {
    const reason = reasons.get(input)?.get(offset)
    if (reason !== undefined) refusals.set(index, reason)
    reached.set(input, offset)
  }
  const left = ahead.flatMap((mark) => {
    const last = reached.get(mark.input) ?? -1
    return last < mark.offset ? [{ ...mark, refused: mark.refused.filter(([offset]) => offset > last) }] : []
  })
  return { refusals, ahead: left }
}
