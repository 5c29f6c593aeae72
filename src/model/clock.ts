/** The time that users' code can observe: timers, idleness, waits. Tests move one by hand. */
export interface Clock {
  /** Epoch milliseconds. */
  now(): number
  /** Milliseconds from any start, for measuring how long a step has taken. */
  elapsed(): number
  /** Calls back once, no sooner than in `ms`. Returns a way to cancel. */
  after(ms: number, callback: () => void): () => void
}

/** This machine's own time, which its files' times are on, even where `Date` has been given another. */
export const machineNow: () => number = Date.now

/** A `Date` whose present is another. */
export function dateOn(real: DateConstructor, now: () => number): DateConstructor {
  const shifted: DateConstructor = new Proxy(real, {
    get: (target, name) => (name === 'now' ? now : Reflect.get(target, name)),
    construct: (target, args, made) =>
      Reflect.construct(target, args.length > 0 ? args : [now()], made === shifted ? target : made),
  })
  return shifted
}

/** `setTimeout` fires at once for a longer delay. */
const DELAY_MS_MAX = 2 ** 31 - 1

export const systemClock: Clock = {
  now: () => Date.now(),
  elapsed: () => performance.now(),
  after(ms, callback) {
    let timer: NodeJS.Timeout
    const wait = (left: number): void => {
      timer = setTimeout(left > DELAY_MS_MAX ? () => wait(left - DELAY_MS_MAX) : callback, Math.min(left, DELAY_MS_MAX))
    }
    wait(Math.max(0, Math.ceil(ms)))
    return () => clearTimeout(timer)
  },
}
