import type { StandardSchemaV1 } from '@standard-schema/spec'
import { ValueError } from '../../model/errors.js'
import { fieldPart } from '../../records/value-error.js'

const ISSUES_SHOWN = 5

/** The schema's output for a record, or a promise of it. A record that does not fit is a `ValueError`. */
export function applySchema(stream: string, schema: StandardSchemaV1, record: unknown): unknown {
  const result = schema['~standard'].validate(record)
  return result instanceof Promise ? result.then((settled) => outputOf(stream, settled)) : outputOf(stream, result)
}

function outputOf(stream: string, result: StandardSchemaV1.Result<unknown>): unknown {
  if (!result.issues) return result.value
  const issues = result.issues.slice(0, ISSUES_SHOWN).map(({ path = [], message }) => {
    const keys = Array.from(path, (part) => (typeof part === 'object' ? part.key : part))
    return `record${keys.map((key) => (typeof key === 'number' ? `[${key}]` : fieldPart(String(key)))).join('')}: ${message}`
  })
  throw new ValueError(`The record does not fit the schema of the stream "${stream}". ${issues.join('; ')}`)
}
