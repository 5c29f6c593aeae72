import type { WindowDefinition } from '../../define/window.js'
import { type AnyRecord, isPlainObject } from '../../records/record.js'
import { CallContext } from '../calls/context.js'
import type { Cell } from '../state/cell.js'
import type { Hooks } from './hooks.js'
import { closeUntil, isOnTime } from './lateness.js'
import { addedLast, result, returned } from './totals.js'

/** A state is an object, so any other total lies in an array. A plain one stays flat, which is cheapest to undo. */
export function totalIn({ state }: Cell): unknown {
  return Array.isArray(state) ? state[0] : state
}

/**
 * Adds the record to one part of its key's cell. A new part gets a timer for `end`. `isLast` says that the call adds to no more.
 * The hot path of bench/congestion.ts.
 */
export function addToPart(
  definition: WindowDefinition,
  record: AnyRecord,
  context: CallContext,
  index: number,
  end: number,
  isLast: boolean,
): void {
  const call = CallContext.callOf(context)
  const cell = call.cell!.partAt(index)
  const { state } = cell
  let total: unknown
  if (isLast && state !== undefined) total = addedLast(definition, cell, totalIn(cell), record, context)
  else {
    call.guard.save(cell)
    total = returned(definition.add(state === undefined ? definition.initial() : totalIn(cell), record, context), 'add')
  }
  call.surroundings.table.open(cell)
  if (total === state) return
  if (isPlainObject(total)) cell.hold(total)
  else if (Array.isArray(state)) state[0] = total
  else cell.hold([total])
  if (state === undefined) call.guard.setTimer(cell, 'event', end)
}

/** Each window is a part of its key's cell, so a step stores only those that it touched. */
export function timeHooks(definition: WindowDefinition, size: number, every: number): Hooks {
  return {
    savesItself: true,
    process(record: AnyRecord, context) {
      const call = CallContext.callOf(context)
      if (!isOnTime(call)) return
      const { time } = call
      const first = Math.floor((time - size) / every) + 1
      for (let index = first; index * every <= time; index++) {
        // Each window gets a record of its own, since its total may keep it.
        const own = index === first ? record : (call.subject() as AnyRecord)
        addToPart(definition, own, context, index, index * every + size, (index + 1) * every > time)
      }
    },
    onTimer: (end: number, context) =>
      result(definition, context, { start: end - size, end, total: totalIn(CallContext.callOf(context).cell!) }),
    afterTimer(table, cell, end, ended) {
      cell.state = undefined
      if (ended) closeUntil(table, cell.slot, end)
    },
  }
}
