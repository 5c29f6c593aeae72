import { inputsOf } from '../../define/input.js'
import type { Runnable } from '../../define/registry.js'
import { durationMs } from '../../define/time.js'
import { shapeOf, type WindowShape } from '../../define/window.js'
import type { TraceOrigin } from './types.js'

export type Trigger = Extract<TraceOrigin, { kind: 'timer' | 'end' }>

/** Which input records of the key belong to a result that no record made directly. */
export interface Wanted {
  origin: TraceOrigin
  /** Places among the definition's inputs. */
  inputs: number[]
  /** Their event time lies in `[from, to)`. A record with none goes by when it was stored. */
  from: number
  to: number
  /** In words: what made the result, and which record is followed. */
  fact: string
  member: string
}

export function wantedFor(definition: Runnable, trigger: Trigger): Wanted {
  const all = inputsOf(definition)
  const dealt = all.flatMap((input, index) => (input.broadcast ? [] : [index]))
  const inputs = dealt.length > 0 ? dealt : [...all.keys()]
  const latest = { origin: trigger, inputs, from: Number.NEGATIVE_INFINITY, to: Number.POSITIVE_INFINITY }
  const record = all.some((input) => input.key !== undefined) ? 'record of its key' : 'input record'
  if (trigger.kind === 'end') {
    return { ...latest, fact: 'It was made at the end of input.', member: `the latest ${record}` }
  }
  const time = trigger.time.getTime()
  if (definition.kind === 'window') return { ...ofWindow(shapeOf(definition.window), trigger.key, time), inputs }
  if (definition.kind === 'join') {
    const from = time - 1 - durationMs(definition.within)
    const fact = 'It was made for a left record that found no match.'
    return { origin: trigger, inputs: [0], from, to: from + 1, fact, member: 'a left record of that key and time' }
  }
  const fact = 'It was made by a timer, and which call set that is not stored.'
  return { ...latest, to: time + 1, fact, member: `the latest ${record} up to the timer's time` }
}

function ofWindow(shape: WindowShape, key: unknown, end: number): Omit<Wanted, 'inputs'> {
  if (shape.kind === 'session') {
    const origin: TraceOrigin = { kind: 'window', key, end: new Date(end) }
    const from = end - shape.gap
    return { origin, from, to: from + 1, fact: 'It is the result of a session.', member: "the session's last record" }
  }
  const from = end - shape.size
  const origin: TraceOrigin = { kind: 'window', key, start: new Date(from), end: new Date(end) }
  return { origin, from, to: end, fact: 'It is the result of a window.', member: "one of the window's records" }
}
