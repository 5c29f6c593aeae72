// The names of the operators, and what to tell someone who uses another.
import { didYouMean, UsageError } from '../model/errors.js'
import { shorten } from './values.js'

export const LOGICAL_OPERATORS: readonly string[] = ['$and', '$or', '$nor']

const FIELD_OPERATORS: readonly string[] =
  '$eq $ne $lt $lte $gt $gte $in $nin $all $exists $mod $type $regex $options $not $size $elemMatch'.split(' ')

const OPERATORS = [...FIELD_OPERATORS, ...LOGICAL_OPERATORS]

const UNSUPPORTED = /^\$(?:where|expr|text|jsonSchema|sampleRate|bits(?:All|Any)(?:Set|Clear)|geo\w+|near(?:Sphere)?)$/

/** For a `$` name that stands where a field or a logical operator belongs. */
export function wrongInQuery(name: string): UsageError {
  if (!FIELD_OPERATORS.includes(name)) return unknownOperator('The filter', name)
  const wayOut =
    name === '$not' ? 'To negate a whole filter, use { "$nor": [ … ] }' : `Write { "field": { "${name}": … } }`
  return new UsageError(`The filter has ${name} where a field belongs. ${wayOut}.`)
}

/** For a name that stands among the operators of a field. */
export function wrongInField(field: string, name: string): UsageError {
  const subject = `The filter on "${field}"`
  if (LOGICAL_OPERATORS.includes(name)) {
    return new UsageError(
      `${subject} has ${name}, which joins whole filters. Write { "${name}": [{ "${field}": … }] }.`,
    )
  }
  if (name.startsWith('$')) return unknownOperator(subject, name)
  const wayOut = FIELD_OPERATORS.includes(`$${name}`)
    ? `Did you mean "$${name}"?`
    : `Give it a condition of its own, as "${field}.${name}".`
  return new UsageError(`${subject} has the field "${name}" where an operator belongs. ${wayOut}`)
}

function unknownOperator(subject: string, name: string): UsageError {
  if (UNSUPPORTED.test(name)) {
    const reason = name === '$where' ? ': a filter never runs code' : ''
    return new UsageError(`${subject} uses ${name}, which is not supported${reason}. Make that test in a module.`)
  }
  const hint = didYouMean(shorten(name), OPERATORS) || ` The operators are ${OPERATORS.join(', ')}.`
  return new UsageError(`${subject} has the unknown operator "${shorten(name)}".${hint}`)
}
