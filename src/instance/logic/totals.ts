// What every kind of window does with a total.
import type { Args, Log } from '../../define/types.js'
import type { WindowContext, WindowDefinition } from '../../define/window.js'
import { ValueError } from '../../model/errors.js'
import { deepCopy } from '../../records/copy.js'
import { CallContext } from '../calls/context.js'

/** One window of one key. */
export interface Open {
  start: number
  end: number
  total: unknown
}

export function returned(total: unknown, hook: string): unknown {
  if (total !== undefined) return total
  throw new ValueError(`"${hook}" gave undefined. It must return the total.`)
}

class ResultContext implements WindowContext {
  readonly start: number
  readonly end: number
  readonly emit: CallContext['emit']
  readonly emitTo: CallContext['emitTo']
  readonly key: unknown
  readonly args: Args
  readonly name: string
  readonly log: Log
  readonly ended: boolean
  readonly #context: CallContext

  constructor(context: CallContext, start: number, end: number) {
    this.start = start
    this.end = end
    this.emit = context.emit
    this.emitTo = context.emitTo
    this.key = context.key
    this.args = context.args
    this.name = context.name
    this.log = context.log
    this.ended = context.ended
    this.#context = context
  }

  get id(): string {
    return this.#context.id
  }
}

export function result(definition: WindowDefinition, context: CallContext, { start, end, total }: Open): unknown {
  const call = CallContext.callOf(context)
  if (call.delivery === undefined) call.facts = { hook: 'result', start, end, total: deepCopy(total) }
  return definition.result(total, new ResultContext(context, start, end))
}
