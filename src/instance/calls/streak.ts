import { reportOf } from '../../model/errors.js'
import type { Failing } from '../protocol.js'
import type { Call, Hook } from './call.js'

const FIRST_WAIT_MS = 250
const WAIT_MS_MAX = 30_000
const HOPELESS_ROUND = 5

/**
 * Counts calls that fail one after another. Past `pauseAfter` the module makes no more dead letters. It waits,
 * and then probes: it tries records without keeping anything, further each time, until one succeeds.
 */
export class Streak {
  /** The first call of the streak, if that began in this step. */
  startedAt: number | undefined
  probing = false
  private atLastStep: number
  private hook: Hook = 'process'
  private error: unknown
  private failedInStep = false
  private probed = 0
  private round = 0
  /** Failures that a probe has shown to be the records' own. */
  private excused = 0
  private excusedAtLastStep = 0

  constructor(
    private readonly pauseAfter: number,
    public length: number,
  ) {
    this.atLastStep = length
  }

  /** This step's failures must not be committed. */
  get tooLong(): boolean {
    return this.failedInStep && this.length >= this.pauseAfter
  }

  get waitMs(): number {
    return Math.min(FIRST_WAIT_MS * 2 ** (this.round - 1), WAIT_MS_MAX)
  }

  /** Returns whether the probe has gone far enough for this round. */
  failed(call: Call, error: unknown, slow: boolean): boolean {
    this.hook = call.hook
    this.error = error
    if (this.excused > 0) this.excused--
    else {
      if (this.length++ === 0) this.startedAt = call.ordinal
      this.failedInStep = true
    }
    // Failing async calls are probably load on a service that is down.
    return this.probing && ++this.probed >= (slow ? 2 : 2000) * 2 ** this.round
  }

  /** Whether this call's success shows that the module works: `onEnd` says nothing about `process`. */
  isEndedBy(call: Call): boolean {
    return call.hook === 'process' || call.hook === this.hook
  }

  end(): void {
    this.length = 0
    this.startedAt = undefined
  }

  /** A probe has got through. The step is taken again, so that records that failed only just now get another try. */
  recover(): void {
    this.excusedAtLastStep = this.probed
    this.atLastStep = this.round = 0
    this.probing = false
  }

  /** Starts a round of waiting and probing. `sawAll` says that no record was left to try. */
  pause(sawAll: boolean, slow: boolean): Failing {
    this.probing = true
    this.round++
    const fact = `It is paused, because ${this.pauseAfter} or more calls in a row have failed, and will try again by itself.`
    const wayOut = 'If they should be dead letters, raise "pauseAfter".'
    const { stack, message } = reportOf(this.error)
    const place = stack?.split('\n').find((line) => /^\s+at /.test(line)) ?? ''
    const hopeless = this.round >= HOPELESS_ROUND || (sawAll && !slow)
    return { message: `${fact} ${wayOut} The last error: ${message}${place && `\n${place}`}`, hopeless }
  }

  /** Ends the step. */
  take(): number {
    this.atLastStep = this.length
    this.excusedAtLastStep = this.excused
    this.rewind()
    return this.length
  }

  rewind(): void {
    this.length = this.atLastStep
    this.excused = this.excusedAtLastStep
    this.startedAt = undefined
    this.failedInStep = false
    this.probed = 0
  }
}
