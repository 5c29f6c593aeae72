import type { WindowDefinition } from '../../define/window.js'
import type { AnyRecord } from '../../records/record.js'
import { CallContext } from '../calls/context.js'
import type { Hooks } from './hooks.js'
import { closeUntil, isOnTime } from './lateness.js'
import { firstPast } from './search.js'
import { addedLast, type Open, result, returned } from './totals.js'

/** A key's state is its open sessions, in order. */
export function sessionHooks(definition: WindowDefinition, gap: number): Hooks {
  /** For a record that does not simply go on with its key's latest session. */
  function place(sessions: Open[], time: number, record: AnyRecord, context: CallContext): void {
    const first = firstPast(sessions, ({ end }) => end > time)
    let past = first
    while (past < sessions.length && sessions[past]!.start < time + gap) past++
    const [earlier, later] = sessions.slice(first, past)
    const total = returned(definition.add(earlier ? earlier.total : definition.initial(), record, context), 'add')
    sessions.splice(first, past - first, {
      start: Math.min(time, earlier?.start ?? time),
      end: Math.max(time + gap, (later ?? earlier)?.end ?? time),
      total: later ? returned(definition.merge!(total, later.total), 'merge') : total,
    })
  }

  return {
    savesItself: true,
    process(record: AnyRecord, context) {
      const call = CallContext.callOf(context)
      if (!isOnTime(call)) return
      const { time, guard } = call
      const cell = call.cell!
      const last = (cell.state as Open[] | undefined)?.at(-1)
      if (last !== undefined && time >= last.start && time < last.end) {
        last.total = addedLast(definition, cell, last.total, record, context)
        if (time + gap <= last.end) return
        last.end = time + gap
      } else {
        guard.save(cell)
        if (cell.state === undefined) cell.hold([])
        place(cell.state as Open[], time, record, context)
      }
      guard.setTimer(cell, 'event', (cell.state as Open[])[0]!.end)
    },
    onTimer: (_, context) => result(definition, context, (context.state as Open[])[0]!),
    afterTimer(table, cell, end, ended) {
      const sessions = cell.state as Open[]
      sessions.shift()
      if (sessions.length === 0) cell.state = undefined
      else table.timers.event.set(cell, sessions[0]!.end)
      if (ended) closeUntil(table, cell.slot, end)
    },
  }
}
