import { shapeOf, type WindowContext, type WindowDefinition } from '../../define/window.js'
import { ValueError } from '../../model/errors.js'
import { deepCopy } from '../../records/copy.js'
import { type AnyRecord, isPlainObject } from '../../records/record.js'
import { CallContext } from '../calls/context.js'
import type { Cell } from '../state/cell.js'
import type { Hooks } from './hooks.js'
import { closeUntil, isOnTime } from './lateness.js'
import { firstPast } from './search.js'

/** An open session, or an open count window. */
interface Open {
  start: number
  end: number
  total: unknown
}

export function windowHooks(definition: WindowDefinition): Hooks {
  const shape = shapeOf(definition.window)
  if (shape.kind === 'session') return sessionHooks(definition, shape.gap)
  return (shape.kind === 'time' ? timeHooks : countHooks)(definition, shape.size, shape.every)
}

function returned(total: unknown, hook: string): unknown {
  if (total !== undefined) return total
  throw new ValueError(`"${hook}" gave undefined. It must return the total.`)
}

function result(definition: WindowDefinition, context: CallContext, { start, end, total }: Open): unknown {
  const { emit, emitTo, key, args, name, log, ended } = context
  const call = CallContext.callOf(context)
  if (call.delivery === undefined) call.facts = { hook: 'result', start, end, total: deepCopy(total) }
  const closing: WindowContext = {
    start,
    end,
    emit,
    emitTo,
    key,
    args,
    name,
    log,
    ended,
    get id() {
      return context.id
    },
  }
  return definition.result(total, closing)
}

/** A state is an object, so any other total lies in an array. A plain one stays flat, which is cheapest to undo. */
function totalIn({ state }: Cell): unknown {
  return Array.isArray(state) ? state[0] : state
}

/** Each window is a part of its key's cell, so a step stores only those that it touched. */
function timeHooks(definition: WindowDefinition, size: number, every: number): Hooks {
  return {
    // The hot path of bench/congestion.ts.
    process(record: AnyRecord, context) {
      const call = CallContext.callOf(context)
      if (!isOnTime(call)) return
      const { time, guard, surroundings } = call
      const first = Math.floor((time - size) / every) + 1
      for (let index = first; index * every <= time; index++) {
        const cell = guard.save(surroundings.table.partOf(call.cell!, index))
        const opens = cell.state === undefined
        // Each window gets a record of its own, since its total may keep it.
        const own = index === first ? record : (call.subject() as AnyRecord)
        const total = returned(definition.add(opens ? definition.initial() : totalIn(cell), own), 'add')
        if (total !== cell.state) cell.hold(isPlainObject(total) ? total : [total])
        if (opens) guard.setTimer(cell, 'event', index * every + size)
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

function sessionHooks(definition: WindowDefinition, gap: number): Hooks {
  return {
    process(record: AnyRecord, context) {
      const call = CallContext.callOf(context)
      if (!isOnTime(call)) return
      const { time, guard } = call
      const cell = call.cell!
      if (cell.state === undefined) cell.hold([])
      const sessions = cell.state as Open[]
      const first = firstPast(sessions, ({ end }) => end > time)
      let past = first
      while (past < sessions.length && sessions[past]!.start < time + gap) past++
      const [earlier, later] = sessions.slice(first, past)
      const total = returned(definition.add(earlier ? earlier.total : definition.initial(), record), 'add')
      sessions.splice(first, past - first, {
        start: Math.min(time, earlier?.start ?? time),
        end: Math.max(time + gap, (later ?? earlier)?.end ?? time),
        total: later ? returned(definition.merge!(total, later.total), 'merge') : total,
      })
      guard.setTimer(cell, 'event', sessions[0]!.end)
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

interface Counted {
  seen: number
  /** The records before this place have been in a result. */
  covered: number
  open: Open[]
  /** Of the key's latest record, which a result at the end of input takes. */
  time: number
}

/** The record has been added whatever becomes of the result. Failing with it would leave the window to fail on every later one. */
function closeInPassing(definition: WindowDefinition, context: CallContext, window: Open): unknown {
  const call = CallContext.callOf(context)
  const facts = { hook: 'result', key: context.key, ...window, total: deepCopy(window.total) }
  const setAside = (error: unknown): void => {
    call.held = undefined
    call.surroundings.outbox.undo()
    call.surroundings.outbox.addDead(null, error, facts)
  }
  try {
    const outcome = result(definition, context, window)
    return outcome instanceof Promise ? outcome.catch(setAside) : undefined
  } catch (error) {
    return setAside(error)
  }
}

function countHooks(definition: WindowDefinition, size: number, every: number): Hooks {
  return {
    firstState: (): Counted => ({ seen: 0, covered: 0, open: [], time: Number.NaN }),
    process(record: AnyRecord, context) {
      const call = CallContext.callOf(context)
      const state = context.state as Counted
      const { open } = state
      const start = state.seen++
      state.time = call.time
      if (start % every === 0) open.push({ start, end: start + size, total: definition.initial() })
      for (const [index, window] of open.entries()) {
        window.total = returned(
          definition.add(window.total, index === 0 ? record : (call.subject() as AnyRecord)),
          'add',
        )
      }
      if (open[0]?.end !== state.seen) return undefined
      state.covered = state.seen
      return closeInPassing(definition, context, open.shift()!)
    },
    onEnd(_, context) {
      const state = context.state as Counted
      const [oldest] = state.open
      const owed = oldest && state.covered < state.seen
      CallContext.callOf(context).time = state.time
      context.clearState()
      return owed ? result(definition, context, { ...oldest, end: state.seen }) : undefined
    },
  }
}
