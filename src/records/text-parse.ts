import { ValueError } from '../model/errors.js'
import { type AnyRecord, type LooseRecord, setField } from './record.js'
import { resemblesWrapper, soleDollarField, TEXT_NESTING_MAX, unwrap } from './text-wrappers.js'

/** Making a bigint takes more than linear time in its digits. */
const INTEGER_DIGITS_MAX = 100_000
const SAFE_DIGITS_MAX = 15

const HAS_WRAPPER = 1
const HAS_LARGE_NUMBER = 2

/**
 * Reads the text form: JSON in which `{"$date": …}` is a `Date`, `{"$binary": …}` a `Uint8Array`, `{"$numberDouble": …}`
 * a number, and an integer of 2^53 or more, written in bare digits, a `bigint`. Throws a `ValueError` for other text.
 */
export function parse<Value = LooseRecord[string]>(text: string): Value {
  const json = parseJson(text)
  const found = survey(json, 0)
  if (found === 0) return json as Value
  const withDigits = found & HAS_LARGE_NUMBER ? JSON.parse(quoteLongIntegers(text)) : json
  return revive(json, withDigits) as Value
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text)
  } catch (error) {
    throw new ValueError(`The text is not JSON: ${(error as Error).message}.`, { cause: error })
  }
}

// Hot: runs on every line that `npm run bench` reads. Looking at the values is cheaper than searching the text.
function survey(json: unknown, depth: number): number {
  if (typeof json === 'number') return Math.abs(json) > Number.MAX_SAFE_INTEGER ? HAS_LARGE_NUMBER : 0
  if (typeof json !== 'object' || json === null) return 0
  if (depth >= TEXT_NESTING_MAX) return surveyAtNestingLimit(json as AnyRecord)
  let found = 0
  if (Array.isArray(json)) {
    for (let index = 0; index < json.length; index++) found |= survey(json[index], depth + 1)
    return found
  }
  let fields = 0
  let lastName = ''
  for (const name in json) {
    const value = (json as AnyRecord)[name]
    if (typeof value !== 'string') found |= survey(value, depth + 1)
    lastName = name
    fields++
  }
  return fields === 1 && lastName.startsWith('$') ? found | HAS_WRAPPER : found
}

/** A wrapper is one value, not a further level. */
function surveyAtNestingLimit(json: AnyRecord): number {
  const name = soleDollarField(json)
  if (name !== undefined && unwrap(name, json[name]) !== undefined) return HAS_WRAPPER
  throw new ValueError(`The text nests objects and arrays more than ${TEXT_NESTING_MAX} deep. Flatten it.`)
}

/** Changes `json` in place. `withDigits` has the same shape, but holds long integers as strings. */
function revive(json: unknown, withDigits: unknown): unknown {
  if (typeof json === 'number') {
    return typeof withDigits === 'string' && !Number.isSafeInteger(json) ? BigInt(withDigits) : json
  }
  if (typeof json !== 'object' || json === null) return json
  if (Array.isArray(json)) {
    for (let index = 0; index < json.length; index++)
      json[index] = revive(json[index], (withDigits as unknown[])[index])
    return json
  }
  const object = json as AnyRecord
  const sole = soleDollarField(object)
  if (sole !== undefined) {
    const content = object[sole]
    const value = unwrap(sole, content)
    if (value !== undefined) return value
    if (resemblesWrapper(sole, content)) return { [sole.slice(1)]: content }
  }
  for (const name in object) {
    if (typeof object[name] !== 'string') setField(object, name, revive(object[name], (withDigits as AnyRecord)[name]))
  }
  return object
}

/** `text` must be valid JSON. */
function quoteLongIntegers(text: string): string {
  const token = /"|-?(\d+)([.eE][\d.eE+-]*)?/g
  let quoted = ''
  let copied = 0
  for (let match = token.exec(text); match !== null; match = token.exec(text)) {
    const [literal, digits, fractionOrExponent] = match
    if (digits === undefined) {
      token.lastIndex = closingQuote(text, match.index) + 1
    } else if (fractionOrExponent === undefined && digits.length > SAFE_DIGITS_MAX) {
      if (digits.length > INTEGER_DIGITS_MAX) {
        throw new ValueError(
          `The integer at position ${match.index} has ${digits.length} digits, and the most is ${INTEGER_DIGITS_MAX}. Write it as a string.`,
        )
      }
      quoted += `${text.slice(copied, match.index)}"${literal}"`
      copied = token.lastIndex
    }
  }
  return quoted + text.slice(copied)
}

function closingQuote(text: string, opening: number): number {
  for (let quote = text.indexOf('"', opening + 1); ; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0
    while (text[quote - 1 - backslashes] === '\\') backslashes++
    if (backslashes % 2 === 0) return quote
  }
}
