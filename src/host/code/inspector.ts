import { CodeThread, inTime } from './code-thread.js'
import type { Inspected, Inspection, InspectRequest, Trial } from './inspection.js'

/** Drives an `Inspection` in a new thread. */
export class Inspector extends CodeThread<Inspection> {
  constructor() {
    super(new URL('./inspection-worker.js', import.meta.url))
  }

  inspect(request: InspectRequest): Promise<Inspected> {
    return inTime(this.call('inspect', request))
  }

  attempt(trials: Trial[]): Promise<void> {
    return inTime(this.call('attempt', trials))
  }
}
