import type { Decision, Situation } from '../../model/scaling.js'
import { demandOf } from './demand.js'
import { duration, figure } from './figures.js'
import { restrained } from './restraint.js'

/** A change aims at this busy share. None is made until the share is surely outside the band around it. */
const UTILISATION = 0.82
const GROW_ABOVE = 0.92
const SHRINK_BELOW = 0.78
/** Once a count has stood for a while the band widens, so a load that noise did not tip at once never is. */
const SETTLED_MS = 12_000
const SETTLED_RECORDS = 30
const SETTLED_GROW_ABOVE = 0.96
const SETTLED_SHRINK_BELOW = 0.7
/** In standard errors. Until a count has settled, it grows on what is merely likely. */
const SURE = 3
const LIKELY = 0.5
const DOUBT_KEPT_MAX = 0.15
/** The trend is followed for as long as it takes to notice, to decide and to start an instance. */
const FORESIGHT_MS = 1500
/** A backlog is to be cleared in so long, or in the time of several records if that is longer. */
const CATCH_UP_MS = 3000
const CAUGHT_UP_MS = 300
/** A lull must last so long before instances go. */
const LULL_MS = 2000
const LULL_RECORDS = 8
const LULL_MS_MAX = 45_000
const GROW_AFTER_MS = 750

/**
 * DS2's step (Kalavri and others, 2018) with the trend and the backlog:
 * `(predicted rate / utilisation + backlog / catch-up time) / true rate`. Whether to change is judged on what is sure,
 * and how far on the best estimate, which is why noise moves nothing and a real change takes one move or two.
 */
export function auto(situation: Situation): Decision {
  return restrained(wish(situation), situation)
}

function wish(situation: Situation): Decision {
  const { samples, instances, changedMsAgo, min } = situation
  const { backlog } = samples.at(-1)!
  const { rate, slope, service, shifting } = demandOf(situation)
  if (service === undefined) {
    const idle = backlog === 0 && changedMsAgo >= LULL_MS && rate.weight >= LULL_MS
    return idle ? { instances: min, reason: 'Nothing arrives.' } : { instances, reason: 'Nothing has finished yet.' }
  }

  // Loads are in instances that would be busy all the time.
  const predicted = rate.mean + slope * (Math.min(rate.weight / 2, FORESIGHT_MS) + FORESIGHT_MS)
  const load = predicted * service.mean
  const error = Math.hypot(rate.error, service.error)
  const settled = changedMsAgo >= Math.max(SETTLED_MS, SETTLED_RECORDS * service.mean)
  const loadLeast = load * Math.exp(-(settled ? SURE : LIKELY) * error)
  // A count that stood through the doubt of its first seconds is not undone merely because the doubt has shrunk.
  const firstError = Math.min(DOUBT_KEPT_MAX, Math.sqrt(rate.noise / (rate.mean * SETTLED_MS)))
  const doubt = settled ? Math.max(error, firstError) : error
  // Even with no arrivals, a few might have come.
  const loadMost = Math.max(load, (rate.noise * service.mean) / rate.weight) * Math.exp(SURE * doubt)
  const steady = (load * (1 + Math.min(error, 0.5))) / UTILISATION

  const catchUpMs = Math.max(CATCH_UP_MS, Math.min(10 * service.mean, 3 * (service.mean + CATCH_UP_MS)))
  // A queue that was usual before the last change is given time to go.
  const usual = usualBacklog(instances, settled ? load : 2 * load, rate.mean * rate.weight, rate.noise)
  const catchUp = (Math.max(0, backlog - usual) * service.mean) / catchUpMs

  const answer = (count: number): Decision => {
    const trend = predicted > rate.mean * 1.02 ? `, rising to ${figure(predicted * 1000)}/s,` : ''
    const work = `${figure(rate.mean * 1000)} records/s${trend} at ${duration(service.mean)} each`
    if (count > instances && catchUp > load)
      return {
        instances: count,
        reason: `A backlog of ${backlog} at ${duration(service.mean)} each would take ${duration((backlog * service.mean) / instances)} to clear.`,
      }
    return { instances: count, reason: `${work} keep ${figure(load)} busy; backlog ${backlog}.` }
  }

  const overloaded = loadLeast > instances * (settled ? SETTLED_GROW_ABOVE : GROW_ABOVE)
  // Twice the time is allowed, or the backlog that gathers while instances start would ask for more again.
  const behind = catchUp > 0 && load + catchUp / 2 > instances
  if (overloaded || behind) {
    if (shifting || changedMsAgo < GROW_AFTER_MS) return answer(instances)
    return answer(Math.max(instances + 1, Math.ceil(steady + catchUp)))
  }

  const lullMs = Math.max(LULL_MS, LULL_RECORDS * service.mean)
  const calm = changedMsAgo >= Math.min(lullMs, 2 * LULL_MS_MAX) && rate.weight >= Math.min(lullMs, LULL_MS_MAX)
  const spare = loadMost < (instances - 1) * (settled ? SETTLED_SHRINK_BELOW : SHRINK_BELOW)
  const enough = Math.ceil(steady)
  const caughtUp = backlog <= Math.max(1, enough) * Math.max(2 * rate.noise, 2, CAUGHT_UP_MS / service.mean)
  return answer(calm && spare && caughtUp ? Math.min(instances, enough) : instances)
}

/** The longest queue that chance builds at this load, in so many arrivals. */
function usualBacklog(instances: number, load: number, arrivals: number, noise: number): number {
  const utilisation = Math.min(0.85, load / instances)
  return 2 * instances + (Math.max(1, noise) * Math.log(20 + arrivals)) / -Math.log(utilisation)
}
