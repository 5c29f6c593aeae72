import type { JoinDefinition } from '../../define/join.js'
import { durationMs } from '../../define/time.js'
import { deepCopy } from '../../records/copy.js'
import type { AnyRecord } from '../../records/record.js'
import { CallContext } from '../calls/context.js'
import type { Cell } from '../state/cell.js'
import type { Hooks } from './hooks.js'
import { closeUntil, isOnTime } from './lateness.js'
import { firstPast } from './search.js'

export interface Kept {
  time: number
  offset: number
  record: AnyRecord
  /** A left record that has not matched, and has not been given to `unmatched`. */
  alone?: boolean
}

/** The left and the right records of one key in one stretch of time, each in time order. */
interface Bucket {
  sides: [Kept[], Kept[]]
  /** No left record before this one is alone. */
  aloneFrom: number
}

const LEFT = 0

/** Records are kept in parts of their key's cell, each `within` wide, so a record meets only three of them. */
export function joinHooks(definition: JoinDefinition): Hooks {
  const within = durationMs(definition.within)
  const width = Math.max(1, within)
  const pastMatching = (time: number): number => Math.floor(time + within) + 1
  const dueAlone = (cell: Cell, time: number): Kept | undefined => {
    const kept = firstAlone(cell)
    return kept && pastMatching(kept.time) <= time ? kept : undefined
  }
  const lastTime = (cell: Cell): number =>
    Math.max(...(cell.state as Bucket).sides.map((side) => side.at(-1)?.time ?? Number.NEGATIVE_INFINITY))
  const nextTimer = (cell: Cell): number => pastMatching(firstAlone(cell)?.time ?? lastTime(cell))

  return {
    process(record: AnyRecord, context) {
      const call = CallContext.callOf(context)
      if (!isOnTime(call)) return undefined
      const { time, guard } = call
      const side = call.delivery!.input.defined
      const index = Math.floor(time / width)
      const pairs: Kept[] = []
      for (let near = index - 1; near <= index + 1; near++) {
        const cell = call.cell!.findPart(near)
        const others = (cell?.state as Bucket | undefined)?.sides[1 - side] ?? []
        const matching = others.slice(
          firstPast(others, (other) => other.time >= time - within),
          firstPast(others, (other) => other.time > time + within),
        )
        if (matching.some((other) => other.alone)) {
          guard.save(cell!)
          for (const other of matching) other.alone = false
        }
        for (const other of matching) pairs.push(other)
      }

      const own = guard.save(call.cell!.partAt(index))
      if (own.state === undefined) own.hold({ sides: [[], []], aloneFrom: 0 })
      const bucket = own.state as Bucket
      const kept = bucket.sides[side]!
      const alone = side === LEFT && pairs.length === 0 && definition.unmatched !== undefined
      const place = firstPast(kept, (each) => each.time > time)
      kept.splice(place, 0, { time, offset: call.number, record, alone })
      if (alone) bucket.aloneFrom = Math.min(bucket.aloneFrom, place)
      // A timer that has become too early only finds nothing to do, and is set again.
      if (alone || own.eventTimer === undefined) {
        guard.setTimer(own, 'event', Math.min(pastMatching(time), own.eventTimer ?? Number.POSITIVE_INFINITY))
      }

      return matchEach(definition, record, pairs, context)
    },

    onTimer(time: number, context) {
      const call = CallContext.callOf(context)
      const kept = dueAlone(call.cell!, time)
      call.detail = `/${kept?.offset}`
      call.facts = { hook: 'unmatched', record: kept?.record }
      return kept && definition.unmatched?.(deepCopy(kept.record), context)
    },

    afterTimer(table, cell, time, ended) {
      const kept = dueAlone(cell, time)
      if (kept) kept.alone = false
      const next = nextTimer(cell)
      if (next > time || firstAlone(cell)) return table.timers.event.set(cell, next)
      cell.state = undefined
      if (ended) closeUntil(table, cell.slot, next)
    },
  }
}

/** Calls `match` for the call's record with each of the other side's, one after another. */
export function matchEach(
  definition: JoinDefinition,
  record: AnyRecord,
  others: Kept[],
  context: CallContext,
): unknown {
  const call = CallContext.callOf(context)
  const { time } = call
  const isLeft = call.delivery!.input.defined === LEFT
  const matchFrom = (first: number): unknown => {
    for (let at = first; at < others.length; at++) {
      const other = others[at]!
      call.detail = `/${other.offset}`
      // In a join for ever, either may have no time.
      call.retime(Number.isNaN(time) || other.time > time ? other.time : time)
      const [left, right] = isLeft ? [record, other.record] : [other.record, record]
      const result = definition.match(deepCopy(left), deepCopy(right), context)
      if (result instanceof Promise) return result.then(() => matchFrom(at + 1))
    }
    return undefined
  }
  return matchFrom(0)
}

function firstAlone({ state }: Cell): Kept | undefined {
  const bucket = state as Bucket
  const left = bucket.sides[LEFT]
  while (left[bucket.aloneFrom]?.alone === false) bucket.aloneFrom++
  return left[bucket.aloneFrom]
}
