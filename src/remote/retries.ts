import { Unreachable } from '../model/errors.js'
import { HttpError } from './request.js'
import type { CallOptions } from './types.js'

/** 502 and 504 are a proxy's words for a host that is away. */
const PASSING = [408, 429, 502, 503, 504]
const FIRST_WAIT_MS = 100
const WAIT_MS_MAX = 3000

/** Decides whether and when a call tries again. */
export class Retries {
  private failures = 0
  private failingSince = 0

  constructor(
    private readonly patienceMs: number,
    private readonly options: CallOptions,
  ) {}

  succeeded(): void {
    this.failures = 0
  }

  /** Resolves when it is time for the next try, or throws. */
  async after(error: unknown): Promise<void> {
    const { signal, onRetry } = this.options
    signal?.throwIfAborted()
    if (this.failures === 0) this.failingSince = performance.now()
    const passes = error instanceof Unreachable || (error instanceof HttpError && PASSING.includes(error.status))
    if (!passes || performance.now() - this.failingSince >= this.patienceMs) throw error
    onRetry?.(error)
    signal?.throwIfAborted()
    // At random, so that all who lost one host do not come back at once.
    const backOffMs = Math.min(WAIT_MS_MAX, FIRST_WAIT_MS * 2 ** this.failures++) * (0.5 + Math.random() / 2)
    await new Promise<void>((resolve) => {
      const wake = (): void => {
        clearTimeout(timer)
        signal?.removeEventListener('abort', wake)
        resolve()
      }
      const timer = setTimeout(wake, backOffMs + (error instanceof HttpError ? error.retryAfterMs : 0))
      signal?.addEventListener('abort', wake)
    })
  }
}
