import type { Decision, Situation } from '../../model/scaling.js'
import { restrained } from './restraint.js'

/**
 * The rule of Kim, Kim and Youn: an arrival that makes the queue longer than `size` adds an instance, and an instance
 * that finishes while the queue is shorter than `size` leaves. This is where any run of such events ends up, so it is
 * the same rule whether it is asked after each one or once in an interval.
 */
export function buffer(size: number, situation: Situation): Decision {
  const { backlog } = situation.samples.at(-1)!
  const least = backlog - size
  const instances = Math.max(least, Math.min(situation.instances, least + 1))
  const waiting = Math.max(0, backlog - situation.instances)
  return restrained({ instances, reason: `${waiting} waiting, with a buffer of ${size}.` }, situation)
}
