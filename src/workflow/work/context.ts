import type { Setting } from '../../define/types.js'
import type { ActivityContext } from '../../define/workflow.js'
import { didYouMean } from '../../model/errors.js'
import type { AnyRecord } from '../../records/record.js'
import type { Places } from '../collections/places.js'
import { listed } from '../plan/wording.js'
import type { ActivityTask } from '../run/task.js'
import { Input } from './input.js'
import type { TaskLine } from './line.js'
import type { Output } from './output.js'
import { trapOf } from './selected.js'

export interface Workshop {
  setting: Setting
  places: Places
  line: TaskLine
}

/** What an activity's calls are given. `isCalling` says whether one is under way. */
export async function contextOf(
  { activity, uses }: ActivityTask,
  outputs: readonly Output[],
  { setting, places, line }: Workshop,
  isCalling: () => boolean,
): Promise<ActivityContext> {
  const used: [string, AnyRecord[]][] = []
  for (const data of uses) {
    const all: AnyRecord[] = []
    for await (const { objects } of new Input(data, undefined, places, line).read())
      for (const object of objects) all.push(object)
    // A change would reach the later calls of this replica alone, and so depend on the number of nodes.
    used.push([data.collection, activity.kind === 'all' ? all : frozen(all)])
  }
  const owner = `Activity "${activity.name}"`
  const write = (output: Output, object: AnyRecord): void => {
    if (!isCalling()) throw new Error(`${owner} emitted after its call had ended. Await the work that emits.`)
    output.add(object)
  }
  const refuseEmit = (): never => {
    const way = outputs.length === 0 ? 'has no "output". Give it one' : 'has several outputs. Use emitTo(name, object)'
    throw new Error(`${owner} calls emit, but ${way}.`)
  }
  const unused = (name: string): string =>
    `${owner} uses ${JSON.stringify(name)}, which is not in its "uses".${didYouMean(name, activity.uses) || ' Add it there.'}`
  return {
    emit: outputs.length === 1 ? (object) => write(outputs[0]!, object) : refuseEmit,
    emitTo(collection, object) {
      const output = outputs[activity.outputs.indexOf(collection)]
      if (output) return write(output, object)
      const way = didYouMean(String(collection), activity.outputs) || ` It has ${listed(activity.outputs) || 'none'}.`
      throw new Error(`${owner} emits to "${collection}", which is not its output.${way}`)
    },
    uses: Object.setPrototypeOf(Object.fromEntries(used), trapOf(unused)),
    args: setting.args,
    log: setting.log,
    signal: line.signal,
  }
}

function frozen<Value>(value: Value): Value {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return value
  for (const part of Object.values(value)) frozen(part)
  return Object.freeze(value)
}
