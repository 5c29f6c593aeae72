import { compileFilter } from '../filter/compile.js'
import { UsageError } from '../model/errors.js'
import { checkRules, either, is, listOf, type Rule, required, streamRef } from './check.js'
import { nameOf } from './stream.js'
import { from } from './time.js'
import type { Input, InputOptions, StreamRef } from './types.js'

const input = either(streamRef, { expected: 'an object with "stream"', accepts: is.object.accepts })
export const inputs: Rule = either(input, listOf(input))

const INPUT_RULES: Record<string, Rule> = {
  stream: required(streamRef),
  key: either({ ...is.text, expected: 'a field path' }, listOf(is.text), is.function),
  broadcast: is.boolean,
  filter: { ...is.object, expected: 'a MongoDB query object' },
  from,
  select: listOf(is.text, 'a list of field names'),
  feedback: is.boolean,
}

export function listInputs(given: Input | readonly Input[]): InputOptions[] {
  return [given]
    .flat()
    .map((each) => (streamRef.accepts(each) ? { stream: each as StreamRef } : (each as InputOptions)))
}

export function checkInputs(owner: string, given: Input | readonly Input[]): InputOptions[] {
  const list = listInputs(given)
  for (const options of list) {
    checkRules(`An input of ${owner[0]!.toLowerCase()}${owner.slice(1)}`, options, INPUT_RULES)
    const reads = `${owner} reads "${nameOf(options.stream)}"`
    if (options.broadcast && options.key !== undefined) {
      throw new UsageError(`${reads} with both "key" and "broadcast". Keep one of them.`)
    }
    try {
      if (options.filter) compileFilter(options.filter)
    } catch (error) {
      throw new UsageError(`${reads} through a wrong filter. ${(error as Error).message}`)
    }
  }
  return list
}
