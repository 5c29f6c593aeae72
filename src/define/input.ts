import { compileFilter } from '../filter/compile.js'
import { UsageError } from '../model/errors.js'
import { checkRules, either, is, listOf, type Rule, required, streamRef } from './check.js'
import type { Instances } from './instances.js'
import type { Runnable } from './registry.js'
import { nameOf } from './stream.js'
import { from } from './time.js'
import type { Input, InputOptions, StreamRef } from './types.js'

const input = either(streamRef, { expected: 'an object with "stream"', accepts: is.object.accepts })
export const inputs: Rule = either(input, listOf(input))

const INPUT_RULES: Record<string, Rule> = {
  stream: required(streamRef),
  key: either({ ...is.text, expected: 'a field path' }, listOf(is.text), is.syncHook),
  broadcast: is.boolean,
  filter: { ...is.object, expected: 'a MongoDB query object' },
  from,
  select: {
    expected: 'a list of field names',
    accepts: (value) => Array.isArray(value) && value.every(is.text.accepts),
  },
  feedback: is.boolean,
}

function listInputs(given: Input | readonly Input[]): InputOptions[] {
  return [given]
    .flat()
    .map((each) => (streamRef.accepts(each) ? { stream: each as StreamRef } : (each as InputOptions)))
}

export function inputsOf(definition: Runnable): InputOptions[] {
  if (definition.kind === 'source') return []
  return definition.kind === 'join' ? [definition.left, definition.right] : listInputs(definition.input)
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

/** Refuses inputs of something with state, unless all have a key, or none has and there is one instance. */
export function refuseUnkeyed(owner: string, list: InputOptions[], instances: Instances = 1): void {
  if (list.every((input) => input.key === undefined)) {
    if (instances === 1 || (typeof instances === 'object' && instances.max === 1)) return
    throw new UsageError(`${owner} has state but no key, so it can have only one instance. Give its input a "key".`)
  }
  if (list.some((input) => input.key === undefined && !input.broadcast)) {
    throw new UsageError(`${owner} has keyed state, so each of its inputs needs a "key" or "broadcast: true".`)
  }
}
