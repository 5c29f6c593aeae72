import { existsSync } from 'node:fs'
import { policyOf } from '../../manager/policies/policy.js'
import { bounds, ENGINE, IDEAL, type Setting } from '../../manager/simulator/setting.js'
import { didYouMean, UsageError } from '../../model/errors.js'
import type { Policy } from '../../model/scaling.js'
import { digits } from '../wording.js'
import { type Flags, policyName } from './flags.js'

export const BUFFER = 3
const LATENCY_MS = 200
const INTERVAL_MS_MIN = 10
const NAMES = ['auto', 'buffer', 'latency', 'fixed']

export async function settingOf(flags: Flags): Promise<Setting> {
  const name = policyName(flags)
  const needsNoHistory = name === 'buffer' || name === 'fixed'
  const model = flags.model ?? (needsNoHistory && flags.rate !== undefined ? 'ideal' : 'engine')
  const usual = model === 'ideal' ? IDEAL : ENGINE
  const intervalMs = flags.interval ?? (needsNoHistory ? usual : ENGINE).intervalMs
  if (intervalMs > 0 && intervalMs < INTERVAL_MS_MIN) {
    throw new UsageError(`--interval must be at least ${INTERVAL_MS_MIN}ms, or 0 for a decision after every event.`)
  }
  if (intervalMs === 0 && !needsNoHistory) {
    throw new UsageError(`The policy "${name}" measures over time, so --interval must be above 0, such as 250ms.`)
  }
  return {
    ...countsOf(name, flags),
    policy: await policyNamed(name, flags),
    intervalMs,
    startupMs: flags.startup ?? usual.startupMs,
    overheadMs: flags.overhead ?? usual.overheadMs,
    queue: flags.queue ?? usual.queue,
    serviceMs: flags.service,
    distribution: flags.distribution ?? (flags.rate === undefined ? 'fixed' : 'exponential'),
    seed: flags.seed,
    slowMs: flags.latency ?? LATENCY_MS,
  }
}

function countsOf(name: string, flags: Flags): { min: number; max: number } {
  const { instances, min = instances ?? 1, max = instances ?? Number.POSITIVE_INFINITY } = flags
  if (min > max) throw new UsageError(`--min is ${min}, which is over the --max of ${max}. Change one of them.`)
  if (min > bounds.instances) {
    throw new UsageError(`At most ${digits(bounds.instances)} instances are simulated, not ${digits(min)}.`)
  }
  if (name === 'fixed' && min !== max) throw new UsageError('--policy fixed needs a count, such as --instances 4.')
  return { min, max }
}

async function policyNamed(name: string, flags: Flags): Promise<Policy> {
  if (name === 'auto') return policyOf({ kind: 'auto' })
  if (name === 'buffer') return policyOf({ kind: 'buffer', size: flags.buffer ?? BUFFER })
  if (name === 'latency') return policyOf({ kind: 'latency', targetMs: flags.latency ?? LATENCY_MS })
  if (name === 'fixed') return ({ instances }) => instances
  if (existsSync(name)) return (await import('./policy-file.js')).policyIn(name)
  const hint = didYouMean(name, NAMES) || ` Give ${NAMES.join(', ')}, or a file that exports a policy.`
  throw new UsageError(`There is no policy or file "${name}".${hint}`)
}
