// Taken before a test runner's fake timers can replace them.
import { clearTimeout, setImmediate, setTimeout } from 'node:timers'

const { hrtime } = process

export function realNow(): number {
  return Number(hrtime.bigint()) / 1e6
}

export function realTurn(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve))
}

/** Resolves after `ms`, or when the function that `listen` is given is called. */
export function realWait(ms: number, listen: (wake: () => void) => void): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, Math.ceil(ms))
    listen(() => {
      clearTimeout(timer)
      resolve()
    })
  })
}
