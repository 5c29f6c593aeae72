import { didYouMean } from '../../model/errors.js'
import { type AnyRecord, SELECTED } from '../../records/record.js'

/** Libraries and the language look for these on any object. */
const PROBED = ['toJSON', 'then']

/** A prototype on which looking for any field throws. `fault` says what is wrong with one. */
export function trapOf(fault: (name: string) => string): object {
  const refuse = (target: object, name: string | symbol): void => {
    if (typeof name === 'string' && !(name in target) && !PROBED.includes(name)) throw new TypeError(fault(name))
  }
  return new Proxy(Object.create(Object.prototype), {
    get: (target, name, receiver) => refuse(target, name) ?? Reflect.get(target, name, receiver),
    has: (target, name) => refuse(target, name) ?? Reflect.has(target, name),
  })
}

/** Copies the selected fields of an object into one on which reading any other throws. */
export function selecting(activity: string, select: readonly string[]): (object: AnyRecord) => AnyRecord {
  const trap = trapOf((name) => {
    const way = didYouMean(name, select) || ' Add it there.'
    return `Activity "${activity}" uses the field ${JSON.stringify(name)}, which its "select" leaves out.${way}`
  })
  // Selected fields end here, so they never pay for the trap, even where an object lacks one.
  const shield = Object.create(trap, { [SELECTED]: { value: true } })
  for (const name of select) Object.defineProperty(shield, name, { value: undefined, writable: true })

  // Names enter the code only as JSON strings.
  const copies = select.map((name) => {
    const field = `[${JSON.stringify(name)}]`
    const has = name in Object.prototype ? `Object.hasOwn(from, ${JSON.stringify(name)})` : `from${field} !== undefined`
    return `if (${has}) this${field} = from${field};`
  })
  const Selected = new Function('from', copies.join('')) as unknown as new (from: AnyRecord) => AnyRecord
  Object.defineProperty(Selected, 'prototype', { value: shield })
  return (object) => new Selected(object)
}
