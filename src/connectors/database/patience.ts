import { setTimeout as sleep } from 'node:timers/promises'
import type { OpenContext } from '../../define/types.js'
import { WatershedError } from '../../model/errors.js'
import type { Address } from './address.js'

const FIRST_WAIT_MS = 50
const WAIT_MS_MAX = 2000
/** Outlasts a restart or an election. After it the module fails, which shows in its status, and the host tries on. */
const PATIENCE_MS = 30_000

/** Ends early, and quietly, at a stop. */
export function rest(ms: number, signal: AbortSignal): Promise<void> {
  return sleep(ms, undefined, { signal }).catch(() => {})
}

/** Waits out the faults that pass, such as a lost connection. */
export class Patience {
  private since: number | undefined
  private waitMs = FIRST_WAIT_MS

  constructor(
    private readonly address: Address,
    private readonly passes: (error: unknown) => boolean,
    private readonly context: Pick<OpenContext, 'signal' | 'log'>,
  ) {}

  succeeded(): void {
    this.since = undefined
    this.waitMs = FIRST_WAIT_MS
  }

  /** Resolves when it is time to try again. Throws if that is of no use. */
  async after(error: unknown): Promise<void> {
    const { signal, log } = this.context
    const explained = this.address.explain(error)
    if (error instanceof WatershedError || !this.passes(error) || signal.aborted) throw explained
    if (this.since === undefined) log.warn(`${explained.message} It tries again.`)
    this.since ??= performance.now()
    if (performance.now() - this.since > PATIENCE_MS) throw explained
    await rest(this.waitMs, signal)
    this.waitMs = Math.min(2 * this.waitMs, WAIT_MS_MAX)
  }
}
