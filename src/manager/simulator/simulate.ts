import { UsageError } from '../../model/errors.js'
import { decide, policyOf } from '../policies/policy.js'
import type { Load } from './load.js'
import { Meter } from './meter.js'
import { Pool } from './pool.js'
import { bounds, ENGINE, type Setting } from './setting.js'
import { type Outcome, Tally } from './tally.js'

/**
 * Plays arrival times, in milliseconds from the start and in order, until the last has committed.
 * What is not given is as in the engine: `auto`, from 1 to 8 instances, with a fixed service time.
 */
export function simulateArrivals(
  times: readonly number[] | Float64Array,
  setting: Partial<Setting> & Pick<Setting, 'serviceMs'>,
): Outcome {
  const usual = { policy: policyOf({ kind: 'auto' }), min: 1, max: 8, seed: 1, slowMs: 200 }
  const load = { times, records: times.length, ms: times.at(-1) ?? 0 }
  return simulate(load, { ...ENGINE, ...usual, distribution: 'fixed', ...setting })
}

export function simulate(load: Load, setting: Setting): Outcome {
  refuseUnbounded(load, setting)
  const { policy, min, max, intervalMs } = setting
  const meter = new Meter(intervalMs > 0, setting.seed)
  const tally = new Tally(setting.slowMs, spanMsFor(load))
  const pool = new Pool(setting, {
    began: (arrivedAt, waitMs) => tally.began(arrivedAt, waitMs),
    committed(step, now) {
      tally.committed(step, now)
      meter.commit(step, now)
    },
  })
  let [now, changedAt, intervals] = [0, 0, 0]

  const control = (): void => {
    const { samples, earlier } = meter.sample(now, pool.atWork)
    const decision = decide(policy, {
      samples,
      earlier,
      instances: pool.wanted,
      changedMsAgo: now - changedAt,
      min,
      max,
    })
    if (decision.instances === pool.wanted) return
    if (decision.instances > bounds.instances) {
      throw new UsageError(`The policy asked for over ${bounds.instances} instances. Give a maximum of at most that.`)
    }
    pool.wanted = decision.instances
    changedAt = now
    tally.changed(decision, now)
  }

  const arrivals = load.times[Symbol.iterator]()
  const nextArrival = (): number => {
    const { done, value } = arrivals.next()
    if (done || (value >= now && Number.isFinite(value))) return done ? Number.POSITIVE_INFINITY : value
    throw new UsageError(`The arrival time ${value} comes after ${now}. Times must be in order, from 0.`)
  }

  tally.payFor(pool.paidFor, 0)
  const scales = min < max
  for (let arrivalAt = nextArrival(); Number.isFinite(arrivalAt) || meter.backlog > 0; ) {
    const controlAt = scales && intervalMs > 0 ? (intervals + 1) * intervalMs : Number.POSITIVE_INFINITY
    now = Math.min(pool.nextEventAt, controlAt, arrivalAt)
    if (now === pool.nextEventAt) pool.takeEvent(now)
    else if (now === controlAt) {
      if (++intervals > 2 * bounds.intervals) throw cannotKeepUp()
      control()
    } else {
      // Records that came together are seen together.
      for (; arrivalAt === now; arrivalAt = nextArrival()) {
        pool.arrive(now)
        meter.arrive()
        if (meter.backlog > bounds.backlog) throw cannotKeepUp()
      }
    }
    if (scales && intervalMs === 0) control()
    pool.settle(now)
    tally.payFor(pool.paidFor, now)
  }
  return tally.outcome(now)
}

/** A span of the timeline holds some twenty records, so that a sparse load is not drawn as noise. */
function spanMsFor({ records, ms }: Load): number {
  const least = Math.max(ms / 512, Math.min(ms / 32, (20 * ms) / records), 1)
  return 1000 * 2 ** Math.ceil(Math.log2(least / 1000))
}

function cannotKeepUp(): UsageError {
  return new UsageError('The instances fall too far behind this load to simulate it. Allow more, or lighten the load.')
}

function refuseUnbounded({ records, ms }: Load, { min, max, intervalMs, serviceMs }: Setting): void {
  if (!(serviceMs > 0 && min >= 1 && min <= Math.min(max, bounds.instances))) {
    throw new UsageError(`A simulation needs a service time above 0, and from 1 to ${bounds.instances} instances.`)
  }
  if (records < 1) throw new UsageError('The load has no records. Take a longer part of it, or scale it up.')
  if (records > bounds.records) {
    throw new UsageError(
      `The load has ${grouped(records)} records, and at most ${grouped(bounds.records)} are simulated. Take a part of it, or scale it down.`,
    )
  }
  if (ms + serviceMs / 100 === ms) {
    throw new UsageError('The load lasts too long for so short a service time to be measured. Take a part of it.')
  }
  const intervals = Math.ceil(Math.max(ms, (records * serviceMs) / Math.min(max, bounds.instances)) / intervalMs)
  if (min < max && intervalMs > 0 && intervals > bounds.intervals) {
    throw new UsageError(
      `The run would last ${grouped(intervals)} control intervals, and at most ${grouped(bounds.intervals)} are simulated. ` +
        'Take a part of the load, or a longer interval.',
    )
  }
}

function grouped(count: number): string {
  return count.toLocaleString('en')
}
