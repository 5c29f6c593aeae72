import { UsageError } from '../../model/errors.js'
import type { Decision, Policy, PolicySpec, Situation } from '../../model/scaling.js'
import { auto } from './auto.js'
import { buffer } from './buffer.js'
import { latency } from './latency.js'

export type BuiltInSpec = Exclude<PolicySpec, { kind: 'custom' }>

export function policyOf(spec: BuiltInSpec): Policy {
  switch (spec.kind) {
    case 'auto':
      return auto
    case 'buffer':
      return (situation) => buffer(spec.size, situation)
    case 'latency':
      return (situation) => latency(spec.targetMs, situation)
  }
}

/** Reasons are stored with each decision. */
const REASON_LENGTH_MAX = 200

/** Asks a policy, and keeps its answer whole and within bounds. A fraction is rounded up. What it throws is passed on. */
export function decide(policy: Policy, situation: Situation): Decision {
  const { min, max } = situation
  const answer: unknown = policy(situation)
  const { instances, reason } = (typeof answer === 'object' && answer !== null ? answer : { instances: answer }) as {
    instances?: unknown
    reason?: unknown
  }
  if (answer instanceof Promise) {
    answer.catch(() => {})
    throw new UsageError('The scaling policy returned a promise. It must answer at once: take "async" off it.')
  }
  if (typeof instances !== 'number' || Number.isNaN(instances)) {
    const given = Object.is(instances, answer) ? shown(answer) : `an object whose "instances" is ${shown(instances)}`
    throw new UsageError(`The scaling policy returned ${given}. It must return a number, or { instances, reason }.`)
  }
  if (reason !== undefined && typeof reason !== 'string') {
    throw new UsageError(`The scaling policy gave ${shown(reason)} as its "reason". It must be text.`)
  }
  // 0.1 * 30 is a hair over 3.
  const whole = Math.ceil(instances - 1e-9)
  return {
    instances: Math.max(min, Math.min(max, whole)),
    reason: reason?.slice(0, REASON_LENGTH_MAX).toWellFormed() || `The policy asked for ${whole}.`,
  }
}

function shown(value: unknown): string {
  if (typeof value === 'string') return `the text ${JSON.stringify(value.slice(0, 40))}`
  if (typeof value === 'function' || typeof value === 'bigint') return `a ${typeof value}`
  return typeof value === 'object' && value !== null ? 'an object' : String(value)
}
