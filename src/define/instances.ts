import type { ModuleSpec } from '../model/catalog.js'
import { UsageError } from '../model/errors.js'
import { limits } from '../model/limits.js'
import type { Policy, PolicySpec } from '../model/scaling.js'
import { checkRules, either, instanceCount, is, oneOf, type Rule, wholeNumber } from './check.js'
import { duration, durationMs } from './time.js'
import type { Duration } from './types.js'

/** A number of instances that follows the load. */
export interface Elastic {
  /** By default 1. */
  min?: number
  /** By default as many as the hosts' capacity allows. */
  max?: number
  /** By default `'buffer'` or `'latency'` if that option is given, and otherwise `'auto'`. */
  policy?: 'auto' | 'buffer' | 'latency' | Policy
  /** For that policy: how many records may wait before an instance is added. */
  buffer?: number
  /** The target, from a record's entry to its commit here. */
  latency?: Duration
  /**
   * When it can grow no more and still misses `latency`, it sets waiting records aside in `<module>.shed`.
   * They are processed once the burst has passed or, with `'manual'`, by `redrive`.
   */
  shed?: boolean | 'manual'
}

export type Count = number | 'per-host' | 'auto'
export type Instances = Count | Elastic

export const countRule: Rule = either(instanceCount, {
  expected: `'auto' or 'per-host'`,
  accepts: (value) => value === 'auto' || value === 'per-host',
})

export const instancesRule: Rule = either(countRule, { ...is.object, expected: '{ min, max, policy }' })

/** `keepsTime` is for a window or a join. */
export function checkInstances(owner: string, instances: Instances | undefined, keepsTime = false): void {
  if (typeof instances !== 'object') return
  const subject = `The "instances" of ${owner[0]!.toLowerCase()}${owner.slice(1)}`
  checkRules(subject, instances, {
    min: instanceCount,
    max: instanceCount,
    policy: either(oneOf('auto', 'buffer', 'latency'), is.syncHook),
    buffer: wholeNumber(1),
    latency: { ...duration, accepts: (value) => duration.accepts(value) && durationMs(value as Duration) > 0 },
    shed: either(is.boolean, oneOf('manual')),
  })
  const { min = 1, max = limits.instancesMax, buffer, latency, shed } = instances
  const policy = policyIn(instances)
  const refuse = (fact: string): never => {
    throw new UsageError(`${subject} ${fact}`)
  }
  if (min > max) refuse(`has a "min" of ${min}, above its "max" of ${max}.`)
  if (policy === 'buffer' && buffer === undefined) refuse('needs "buffer": how many records may wait, such as 100.')
  if (policy !== 'buffer' && buffer !== undefined) refuse(`has "buffer", which only the policy 'buffer' uses.`)
  if ((policy === 'latency' || shed) && latency === undefined) refuse(`needs "latency": a target, such as '200ms'.`)
  if (policy !== 'latency' && !shed && latency !== undefined)
    refuse(`has "latency", which only the policy 'latency' and "shed" use.`)
  if (shed && keepsTime)
    refuse('has "shed", but its windows would have closed before the records came back. Leave it out.')
}

function policyIn({ policy, buffer, latency }: Elastic): NonNullable<Elastic['policy']> {
  return policy ?? (buffer !== undefined ? 'buffer' : latency !== undefined ? 'latency' : 'auto')
}

/** As the catalog holds it. */
export function sizeOf(instances: Instances): Pick<ModuleSpec, 'instances' | 'scaling'> {
  if (typeof instances === 'number') return { instances }
  if (instances === 'per-host') return { instances: 1, scaling: instances }
  const elastic = instances === 'auto' ? {} : instances
  const { min = 1, max = limits.instancesMax } = elastic
  return { instances: min, scaling: { max, policy: policySpecOf(elastic) } }
}

function policySpecOf(elastic: Elastic): PolicySpec {
  const policy = policyIn(elastic)
  if (policy === 'buffer') return { kind: policy, size: elastic.buffer! }
  if (policy === 'latency') return { kind: policy, targetMs: durationMs(elastic.latency!) }
  return { kind: policy === 'auto' ? policy : 'custom' }
}

export function shedOf(instances: Instances): ModuleSpec['shed'] {
  if (typeof instances !== 'object' || !instances.shed) return undefined
  return { targetMs: durationMs(instances.latency!), manual: instances.shed === 'manual' }
}
