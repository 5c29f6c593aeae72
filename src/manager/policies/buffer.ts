import type { Decision, Situation } from '../../model/scaling.js'
import { restrained } from './restraint.js'

/**
 * The rule of Kim, Kim and Youn: an arrival that makes the queue longer than `size` adds an instance, and an instance
 * that finishes while the queue is shorter than `size` leaves. Asked after each such event, this is that rule
 * exactly. Asked once in an interval, it lets only one leave: an empty queue at one instant says little.
 */
export function buffer(size: number, situation: Situation): Decision {
  const { backlog } = situation.samples.at(-1)!
  const least = backlog - size
  const instances = Math.max(least, situation.instances - (situation.instances > least + 1 ? 1 : 0))
  const waiting = Math.max(0, backlog - situation.instances)
  return restrained({ instances, reason: `${waiting} waiting, with a buffer of ${size}.` }, situation)
}
