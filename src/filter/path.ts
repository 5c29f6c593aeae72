import type { AnyRecord } from '../records/record.js'
import { hasFields } from './types.js'

export type Predicate<Value = unknown> = (value: Value) => boolean

/** The two places where a walk can stand before a step of a path. */
interface Step {
  inObject: Predicate<AnyRecord>
  inArray: Predicate<unknown[]>
}

/**
 * Whether any value that `path` reaches passes. `atEnd` gets a field's value, or `undefined` where an object lacks the
 * field. `atIndex` gets an item that the last step picks by its index, as in `tags.0`.
 */
export function alongPath(path: readonly string[], atEnd: Predicate, atIndex: Predicate): Predicate<AnyRecord> {
  let step = lastStep(path.at(-1)!, atEnd, atIndex)
  for (const name of path.slice(0, -1).reverse()) step = innerStep(name, step, atEnd(undefined))
  return step.inObject
}

function lastStep(name: string, atEnd: Predicate, atIndex: Predicate): Step {
  const inObject = atField(name, atEnd)
  return { inObject, inArray: acrossItems(name, inObject, atIndex) }
}

function innerStep(name: string, next: Step, missingPasses: boolean): Step {
  const descend = (value: unknown, atDeadEnd: boolean): boolean => {
    if (Array.isArray(value)) return next.inArray(value)
    return hasFields(value) ? next.inObject(value) : atDeadEnd
  }
  const inObject = atField(name, (value) => descend(value, missingPasses))
  return { inObject, inArray: acrossItems(name, inObject, (item) => descend(item, false)) }
}

function atField(name: string, passes: Predicate): Predicate<AnyRecord> {
  if (!isInherited(name)) return (object) => passes(object[name])
  return (object) => passes(Object.hasOwn(object, name) ? object[name] : undefined)
}

/** Only these names need the slower check that a field is the object's own. */
export function isInherited(name: string): boolean {
  return name in Object.prototype
}

// In an array a step means that field of each object, and a number also means the item at that index.
function acrossItems(name: string, inObject: Predicate<AnyRecord>, atIndex: Predicate): Predicate<unknown[]> {
  const index = /^(?:0|[1-9]\d*)$/.test(name) ? Number(name) : Number.POSITIVE_INFINITY
  return (items) => {
    for (const item of items) if (hasFields(item) && inObject(item)) return true
    return index < items.length && atIndex(items[index])
  }
}
