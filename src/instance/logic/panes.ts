import type { WindowDefinition } from '../../define/window.js'
import { deepCopy } from '../../records/copy.js'
import type { AnyRecord } from '../../records/record.js'
import { CallContext } from '../calls/context.js'
import type { Cell } from '../state/cell.js'
import type { StateTable } from '../state/table.js'
import type { Hooks } from './hooks.js'
import { closeUntil, isOnTime } from './lateness.js'
import { addToPart, totalIn } from './time-windows.js'
import { result, returned } from './totals.js'

type Panes = Map<number, Cell>

/**
 * Sliding windows that can be merged. A record is added once, to a pane `every` wide, and a result merges its panes.
 * A pane's timer closes each window in which it is the latest, and the last window to hold a pane drops it.
 */
export function paneHooks(definition: WindowDefinition, size: number, every: number): Hooks {
  const span = size / every
  const panesBeside = (table: StateTable, { key, id, slot }: Cell): Panes => table.cellOf(key, id, slot).parts!
  /** A pane's timer moves one window at a time, so only the window's last pane can have come since it was set. */
  const isRelieved = (pane: Cell, panes: Panes, past: number): boolean =>
    pane.part !== past - 1 && panes.get(past - 1)?.state !== undefined

  return {
    process(record: AnyRecord, context) {
      const call = CallContext.callOf(context)
      if (!isOnTime(call)) return
      const index = Math.floor(call.time / every)
      addToPart(definition, record, context, index, (index + 1) * every)
    },

    onTimer(end: number, context) {
      const call = CallContext.callOf(context)
      const panes = panesBeside(call.surroundings.table, call.cell!)
      if (isRelieved(call.cell!, panes, end / every)) return undefined
      const start = end - size
      call.facts = { hook: 'merge', start, end }
      let total: unknown
      for (const pane of panesBetween(panes, start / every, call.cell!.part!)) {
        // Later windows need the pane as it is.
        const own = deepCopy(totalIn(pane))
        total = total === undefined ? own : returned(definition.merge!(total, own), 'merge')
      }
      return result(definition, context, { start, end, total })
    },

    afterTimer(table, pane, end, ended) {
      const panes = panesBeside(table, pane)
      if (isRelieved(pane, panes, end / every)) return
      const oldest = panes.get(end / every - span)
      if (oldest !== pane) table.timers.event.set(pane, end + every)
      if (oldest !== undefined) {
        table.open(oldest).state = undefined
        table.timers.event.set(oldest, undefined)
      }
      if (ended) closeUntil(table, pane.slot, end)
    },
  }
}

/** In order, and in no more steps than there are panes or places. */
function panesBetween(panes: Panes, first: number, last: number): Cell[] {
  const found: Cell[] = []
  if (panes.size <= last - first) {
    for (const [index, pane] of panes) if (index >= first && index <= last && pane.state !== undefined) found.push(pane)
    return found.length > 1 ? found.sort((a, b) => a.part! - b.part!) : found
  }
  for (let index = first; index <= last; index++) {
    const pane = panes.get(index)
    if (pane?.state !== undefined) found.push(pane)
  }
  return found
}
