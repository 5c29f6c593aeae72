import { UsageError } from '../../model/errors.js'
import { digits } from '../wording.js'

const ROWS_MAX = 5_000_000

/** Gathers a recording's rows, in any order. */
export class Rows {
  private readonly times: number[] = []
  private readonly counts: number[] = []
  private ordered = true

  constructor(private readonly name: string) {}

  add(time: number, count: number): void {
    const { times, counts } = this
    const last = times.at(-1)
    if (time === last) {
      counts[counts.length - 1]! += count
      return
    }
    if (times.length === ROWS_MAX) {
      throw new UsageError(
        `${this.name} has over ${digits(ROWS_MAX)} different times. Choose a part with dates in --from and --to.`,
      )
    }
    if (last !== undefined && time < last) this.ordered = false
    times.push(time)
    counts.push(count)
  }

  /** In order of time, with one row for each. */
  sorted(): { times: number[]; counts: number[] } {
    const { times, counts } = this
    if (this.ordered) return { times, counts }
    const merged = new Rows(this.name)
    const order = Uint32Array.from(times.keys()).sort((a, b) => times[a]! - times[b]!)
    for (const row of order) merged.add(times[row]!, counts[row]!)
    return merged.sorted()
  }
}
