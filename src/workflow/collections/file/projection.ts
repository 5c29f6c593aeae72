import { type AnyRecord, setField } from '../../../records/record.js'

export type Projection = (object: AnyRecord) => AnyRecord

/** Keeps only these fields. An object that has them all is made by a literal, which names enter only as JSON strings. */
export function projection(fields: readonly string[]): Projection {
  const byLoop: Projection = (object) => {
    const kept: AnyRecord = {}
    for (const field of fields) if (Object.hasOwn(object, field)) setField(kept, field, object[field])
    return kept
  }
  // Every object seems to have such a field as "constructor".
  if (fields.some((field) => field in Object.prototype)) return byLoop
  const names = fields.map((field) => JSON.stringify(field))
  const guards = names.map((name) => `if (object[${name}] === undefined) return byLoop(object);`)
  const literal = names.map((name) => `${name}: object[${name}]`)
  return new Function('byLoop', `return (object) => { ${guards.join('')} return {${literal}} }`)(byLoop)
}
