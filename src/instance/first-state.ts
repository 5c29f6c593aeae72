import type { ModuleDefinition } from '../define/module.js'
import { UsageError } from '../model/errors.js'
import { encodeValue } from '../records/value.js'
import { describe } from '../records/value-error.js'

/** Refuses first states that could only fail, or mix up keys, once records come. */
export function checkFirstStates(definition: ModuleDefinition): void {
  for (const option of ['state', 'broadcastState'] as const) {
    const make = definition[option]
    if (make === undefined) continue
    const first: unknown = make()
    const owner = `The "${option}" of module "${definition.name}"`
    if (typeof first !== 'object' || first === null) {
      throw new UsageError(`${owner} gives ${describe(first)}. It must give an object, such as () => ({ count: 0 }).`)
    }
    if (option === 'state' && first === make()) {
      throw new UsageError(`${owner} gives the same object each time, which all keys would share. Make a new one.`)
    }
    encodeValue(first, option)
  }
}
