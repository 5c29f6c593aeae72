import { durationMs } from '../define/time.js'
import type { Duration, StreamRef, WrittenTo } from '../define/types.js'
import type { TestRun } from './api.js'

/** Something to do between the records given to `runModule`. No record can be taken for one. */
export class Marker {
  readonly #act: (run: TestRun) => Promise<void>

  constructor(act: (run: TestRun) => Promise<void>) {
    this.#act = act
  }

  actOn(run: TestRun): Promise<void> {
    return this.#act(run)
  }
}

/** Kills the host and starts another, which has only what was committed. */
export function crash(): Marker {
  return new Marker((run) => run.crash())
}

/** Moves the clock. */
export function advance(duration: Duration): Marker {
  const ms = durationMs(duration)
  return new Marker((run) => run.advance(ms))
}

/** Writes records to one of several inputs. */
export function to<S extends StreamRef>(stream: S, ...records: WrittenTo<S>[]): Marker {
  return new Marker((run) => run.write(stream, records))
}
