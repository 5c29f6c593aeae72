import { checkRules, is, oneOf, type Rule, wholeNumber } from '../define/check.js'
import { duration, from } from '../define/time.js'

const signal: Rule = { expected: 'an AbortSignal', accepts: (value) => value instanceof AbortSignal }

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
  run: { args: is.object, print: is.object, onProgress: is.function, signal },
  reset: { from, outputs: oneOf('reset', 'keep') },
  streams: { active: is.boolean },
  wait: { timeout: duration, signal },
  startHost: { name: is.text, crashFolder: is.text },
} satisfies Record<string, Record<string, Rule>>

export function checkCall(call: keyof typeof RULES, options: unknown): void {
  checkRules(`The call to ${call}`, options, RULES[call])
}
