import { tuning } from './tuning.js'

const NEVER_NOTIFIED = new Int32Array(new SharedArrayBuffer(4))

/** Blocks the store's thread, which holds up nothing that could go ahead: its calls run in order. */
export function sleep(ms: number): void {
  Atomics.wait(NEVER_NOTIFIED, 0, 0, ms)
}

/** Keeps a writer that always has more to write from starving other processes. */
export class Turns {
  #beganAt = 0
  #releasedAt = Number.NEGATIVE_INFINITY

  beforeWrite(): void {
    const now = performance.now()
    const freeMs = now - this.#releasedAt
    if (freeMs < tuning.gapMs) {
      if (now - this.#beganAt < tuning.turnMs) return
      sleep(tuning.gapMs - freeMs)
    }
    this.#beganAt = performance.now()
  }

  afterWrite(): void {
    this.#releasedAt = performance.now()
  }
}
