// Users' code reads the time from `Date`, so in a test that must be the test's clock. All other code keeps the real one.
import { AsyncLocalStorage } from 'node:async_hooks'
import { dateOn } from '../model/clock.js'
import type { Timeline } from './stage/timeline.js'

const current = new AsyncLocalStorage<Timeline>()
let holders = 0
let restore = (): void => {}

/** For the call and all that it starts, while `holdDate` is in force. */
export function onTimeline<Result>(timeline: Timeline, call: () => Result): Result {
  return current.run(timeline, call)
}

/** Replaces the global `Date` until every holder has let go. Returns the way to. */
export function holdDate(): () => void {
  if (holders++ === 0) {
    const real = Date
    const virtual = dateOn(real, () => current.getStore()?.now ?? real.now())
    globalThis.Date = virtual
    restore = () => {
      if (globalThis.Date === virtual) globalThis.Date = real
    }
  }
  return () => {
    if (--holders === 0) restore()
  }
}
