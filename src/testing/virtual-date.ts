// Users' code reads the time from `Date`, so in a test that must be the test's clock. All other code keeps the real one.
import { AsyncLocalStorage } from 'node:async_hooks'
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
    const now = (): number => current.getStore()?.now ?? real.now()
    const virtual = new Proxy(real, {
      get: (target, name) => (name === 'now' ? now : Reflect.get(target, name)),
      construct: (target, args, made) =>
        Reflect.construct(target, args.length > 0 ? args : [now()], made === virtual ? target : made),
    }) as DateConstructor
    globalThis.Date = virtual
    restore = () => {
      if (globalThis.Date === virtual) globalThis.Date = real
    }
  }
  return () => {
    if (--holders === 0) restore()
  }
}
