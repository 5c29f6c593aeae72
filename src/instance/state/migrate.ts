import type { ModuleDefinition } from '../../define/module.js'
import { reportOf, WatershedError } from '../../model/errors.js'
import type { KeptKey } from '../../records/state-format.js'
import { stringify } from '../../records/text.js'
import { decodeValue, encodeValue } from '../../records/value.js'
import { describe } from '../../records/value-error.js'

/** A key's state as `migrate` brings it up from an earlier version. */
export function migrated(definition: ModuleDefinition, { key, state }: KeptKey, from: number): object {
  const owner = `Module "${definition.name}" cannot bring the state of the key ${stringify(key)} up from version ${from}`
  if (!definition.migrate) throw new WatershedError(`${owner}: it has no "migrate".`)
  try {
    const next: unknown = definition.migrate(state, from)
    if (typeof next !== 'object' || next === null)
      throw new Error(`it gave ${describe(next)}, and must return the new state.`)
    // The copy also parts objects that "migrate" has given to several keys.
    return decodeValue(encodeValue(next, 'state')) as object
  } catch (error) {
    throw new WatershedError(`${owner}, because "migrate" failed: ${reportOf(error).message}`)
  }
}
