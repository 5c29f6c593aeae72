import { checkRules, instanceCount, is, oneOf, type Rule, wholeNumber } from '../define/check.js'
import { resourceNames } from '../define/needs.js'
import { duration, from } from '../define/time.js'

const signal: Rule = { expected: 'an AbortSignal', accepts: (value) => value instanceof AbortSignal }

export const hostName: Rule = {
  expected: 'a name of up to 100 characters',
  accepts: (value) => is.text.accepts(value) && (value as string).length <= 100,
}
export const capacity: Rule = wholeNumber(1, 100_000)
const hostRules = { resources: resourceNames, capacity }
const planRules = {
  name: is.text,
  args: is.object,
  nodes: instanceCount,
  distribution: oneOf('hash', 'range'),
  onWarning: is.function,
}

const RULES = {
  openWatershed: { store: is.text, create: is.boolean },
  restoreWatershed: { store: is.text, overwrite: is.boolean, acceptDamage: is.boolean },
  backup: { overwrite: is.boolean },
  write: { idempotencyKey: is.text, signal, onHeld: is.function },
  read: {
    filter: { ...is.object, expected: 'a MongoDB query object' },
    from,
    last: wholeNumber(0),
    limit: wholeNumber(0),
    follow: is.boolean,
    meta: is.boolean,
    signal,
  },
  add: { args: is.object },
  run: { args: is.object, print: is.object, onProgress: is.function, signal, ...hostRules },
  planWorkflow: planRules,
  runWorkflow: {
    ...planRules,
    fresh: is.boolean,
    print: is.object,
    onProgress: is.function,
    resources: resourceNames,
    signal,
  },
  reset: { from, outputs: oneOf('reset', 'keep') },
  streams: { active: is.boolean, byHost: is.boolean },
  wait: { timeout: duration, signal },
  startHost: { name: hostName, crashFolder: is.text, ...hostRules },
  stop: { name: is.text },
} satisfies Record<string, Record<string, Rule>>

export function checkCall(call: keyof typeof RULES, options: unknown): void {
  checkRules(`The call to ${call}`, options, RULES[call])
}
