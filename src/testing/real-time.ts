// Taken before a test runner's fake timers can replace them.
import { clearTimeout, setImmediate, setTimeout } from 'node:timers'

const { hrtime } = process

export function realNow(): number {
  return Number(hrtime.bigint()) / 1e6
}

/** Counts working and waiting. Time in which a busy machine ran something else must not fail a test. */
export class Stopwatch {
  private readonly startedAt = realNow()
  private readonly usage = process.cpuUsage()
  private waitedMs = 0

  get ms(): number {
    const { user, system } = process.cpuUsage(this.usage)
    return Math.min(realNow() - this.startedAt, (user + system) / 1000 + this.waitedMs)
  }

  /** Resolves after `ms`, or when the function that `listen` is given is called. */
  async wait(ms: number, listen: (wake: () => void) => void): Promise<void> {
    const before = realNow()
    let timer: NodeJS.Timeout | undefined
    await new Promise<void>((resolve) => {
      timer = setTimeout(resolve, ms)
      listen(resolve)
    })
    clearTimeout(timer)
    this.waitedMs += realNow() - before
  }
}

export function realTurn(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve))
}
