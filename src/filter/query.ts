// Reads a MongoDB query into a condition.
import { UsageError } from '../model/errors.js'
import { limits } from '../model/limits.js'
import { type AnyRecord, isPlainObject } from '../records/record.js'
import { allOf, anyOf, type Condition, NEVER, not, type Test } from './condition.js'
import {
  comparisonTest,
  equalityTest,
  modTest,
  regexTest,
  type Site,
  sizeTest,
  typeTest,
  wrongOperand,
} from './operands.js'
import { LOGICAL_OPERATORS, wrongInField, wrongInQuery } from './operators.js'
import { copyQuery, describe, shorten } from './values.js'

/** What operators apply to: a field as the user wrote it, and the steps that lead there. */
interface Target {
  field: string
  path: readonly string[]
}

export function readQuery(query: unknown): Condition {
  return readClauses(copyQuery(query))
}

function readClauses(query: AnyRecord): Condition {
  return allOf(
    Object.entries(query).map(([name, value]) =>
      name.startsWith('$') ? readLogical(name, value) : readField(name, value),
    ),
  )
}

function readLogical(operator: string, operand: unknown): Condition {
  if (!LOGICAL_OPERATORS.includes(operator)) throw wrongInQuery(operator)
  const refusal = (given: unknown): UsageError =>
    new UsageError(`The filter gives ${operator} ${describe(given)}, but it needs an array of one or more filters.`)
  if (!Array.isArray(operand) || operand.length === 0) throw refusal(operand)
  const parts = operand.map((part) => {
    if (!isPlainObject(part)) throw refusal(part)
    return readClauses(part)
  })
  if (operator === '$and') return allOf(parts)
  return operator === '$or' ? anyOf(parts) : not(anyOf(parts))
}

function readField(field: string, value: unknown): Condition {
  const target = { field, path: field.split('.', limits.nestingMax + 1) }
  if (target.path.length > limits.nestingMax) {
    throw new UsageError(
      `The filter's path "${shorten(field)}" has more than ${limits.nestingMax} steps, and no record nests that deep. Shorten it.`,
    )
  }
  return holdsOperators(value) ? readOperators(target, value) : isAnyOf(target, '$eq', [value])
}

// As in MongoDB, the first name decides: `{ b: 1, $gt: 1 }` is a value to compare with.
function firstOperator(value: unknown): string | undefined {
  const first = isPlainObject(value) ? Object.keys(value)[0] : undefined
  return first?.startsWith('$') ? first : undefined
}

function holdsOperators(value: unknown): value is AnyRecord {
  return firstOperator(value) !== undefined
}

function readOperators(target: Target, operators: AnyRecord): Condition {
  const names = Object.keys(operators).filter((name) => name !== '$options')
  const parts = names.map((name) => readOperator(target, name, operators))
  if ('$options' in operators && !('$regex' in operators)) {
    throw new UsageError(`The filter on "${target.field}" has $options without $regex. Add $regex, or drop $options.`)
  }
  return allOf(parts)
}

function readOperator(target: Target, operator: string, operators: AnyRecord): Condition {
  const site = { field: target.field, operator }
  const operand = operators[operator]
  switch (operator) {
    case '$eq':
      return at(target, equalityTest(site, [operand]))
    case '$ne':
      return not(at(target, equalityTest(site, [operand])))
    case '$lt':
    case '$lte':
    case '$gt':
    case '$gte':
      return at(target, comparisonTest(site, operator, operand))
    case '$in':
      return isAnyOf(target, operator, readValues(site, operand))
    case '$nin':
      return not(isAnyOf(target, operator, readValues(site, operand)))
    case '$all':
      return readAll(target, site, operand)
    case '$exists': {
      const exists = at(target, { kind: 'exists' })
      return operand === false || operand === null || operand === 0 || operand === 0n ? not(exists) : exists
    }
    case '$mod':
      return at(target, modTest(site, operand))
    case '$type':
      return at(target, typeTest(site, operand))
    case '$regex':
      return at(target, regexTest(target.field, operand, operators.$options))
    case '$size':
      return at(target, sizeTest(site, operand))
    case '$elemMatch':
      return readElemMatch(target, operand)
    case '$not':
      if (operand instanceof RegExp) return not(at(target, regexTest(target.field, operand)))
      if (!holdsOperators(operand)) throw wrongOperand(site, 'operators or a RegExp', operand, ' For a value, use $ne.')
      return not(readOperators(target, operand))
    default:
      throw wrongInField(target.field, operator)
  }
}

function at({ path }: Target, test: Test): Condition {
  return { kind: 'field', path, test }
}

function isAnyOf(target: Target, operator: string, values: unknown[]): Condition {
  const tests = values.filter((value) => value instanceof RegExp).map((regex) => regexTest(target.field, regex))
  const literals = values.filter((value) => !(value instanceof RegExp))
  if (literals.length > 0) tests.unshift(equalityTest({ field: target.field, operator }, literals))
  return anyOf(tests.map((test) => at(target, test)))
}

function readValues(site: Site, operand: unknown): unknown[] {
  if (!Array.isArray(operand)) throw wrongOperand(site, 'an array of values', operand)
  const inner = operand.map(firstOperator).find((name) => name !== undefined)
  if (inner === undefined) return operand
  const joiner = site.operator === '$all' ? '$and' : '$or'
  throw new UsageError(
    `The filter on "${site.field}" has ${inner} among the values of ${site.operator}. Join such conditions with ${joiner}.`,
  )
}

function readAll(target: Target, site: Site, operand: unknown): Condition {
  if (Array.isArray(operand) && operand.length === 0) return NEVER
  if (Array.isArray(operand) && operand.every((item) => firstOperator(item) === '$elemMatch')) {
    return allOf(operand.map((item) => readElemMatch(target, item.$elemMatch)))
  }
  return allOf(readValues(site, operand).map((value) => isAnyOf(target, site.operator, [value])))
}

function readElemMatch(target: Target, operand: unknown): Condition {
  const { field } = target
  if (!isPlainObject(operand)) throw wrongOperand({ field, operator: '$elemMatch' }, 'an object of conditions', operand)
  const first = firstOperator(operand)
  if (first === undefined || LOGICAL_OPERATORS.includes(first)) {
    return at(target, { kind: 'someItem', of: 'objects', condition: readClauses(operand) })
  }
  return at(target, { kind: 'someItem', of: 'values', condition: readOperators({ field, path: [] }, operand) })
}
