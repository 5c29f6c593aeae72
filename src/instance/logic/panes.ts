import type { WindowDefinition } from '../../define/window.js'
import { deepCopy } from '../../records/copy.js'
import type { AnyRecord } from '../../records/record.js'
import { CallContext } from '../calls/context.js'
import type { Cell } from '../state/cell.js'
import type { Hooks } from './hooks.js'
import { closeUntil, isOnTime } from './lateness.js'
import { addToPart, totalIn } from './time-windows.js'
import { result, returned } from './totals.js'

/**
 * Sliding windows that can be merged. A record is added once, to a pane `every` wide, and a result merges its panes.
 * A pane's timer closes each window in which it is the latest, and the last window to hold a pane drops it.
 */
export function paneHooks(definition: WindowDefinition, size: number, every: number): Hooks {
  const span = size / every

  return {
    savesItself: true,
    process(record: AnyRecord, context) {
      const call = CallContext.callOf(context)
      if (!isOnTime(call)) return
      const index = Math.floor(call.time / every)
      addToPart(definition, record, context, index, (index + 1) * every, true)
    },

    onTimer(end: number, context) {
      const call = CallContext.callOf(context)
      const latest = call.cell!
      if (isRelieved(latest, end / every)) return undefined
      const start = end - size
      call.facts = { hook: 'merge', start, end }
      let total: unknown
      for (const pane of panesBetween(latest.whole!, start / every, latest.part!)) {
        // Later windows need the pane as it is.
        const own = deepCopy(totalIn(pane))
        total = total === undefined ? own : returned(definition.merge!(total, own), 'merge')
      }
      return result(definition, context, { start, end, total })
    },

    afterTimer(table, pane, end, ended) {
      if (isRelieved(pane, end / every)) return
      const oldest = pane.whole!.findPart(end / every - span)
      if (oldest !== pane) table.timers.event.set(pane, end + every)
      if (oldest !== undefined) {
        table.open(oldest).state = undefined
        table.timers.event.set(oldest, undefined)
      }
      if (ended) closeUntil(table, pane.slot, end)
    },
  }
}

/** A pane's timer moves one window at a time, so only the window's last pane can have come since it was set. */
function isRelieved(pane: Cell, past: number): boolean {
  return pane.part !== past - 1 && pane.whole!.findPart(past - 1)?.state !== undefined
}

/** In order, and in no more steps than there are panes or places. */
function panesBetween(whole: Cell, first: number, last: number): Cell[] {
  if (whole.partCount === 1) return [whole.findPart(last)!]
  const found: Cell[] = []
  if (whole.partCount <= last - first) {
    for (const pane of whole.allParts())
      if (pane.part! >= first && pane.part! <= last && pane.state !== undefined) found.push(pane)
    return found.sort((a, b) => a.part! - b.part!)
  }
  for (let index = first; index <= last; index++) {
    const pane = whole.findPart(index)
    if (pane?.state !== undefined) found.push(pane)
  }
  return found
}
