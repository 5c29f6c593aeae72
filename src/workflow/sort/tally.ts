import type { KeyRange, KeyStatistics, Ordering } from '../../model/collection.js'
import { limits } from '../../model/limits.js'
import type { KeyId } from '../../records/key.js'
import type { AnyRecord } from '../../records/record.js'
import { encodeValue } from '../../records/value.js'
import { Keying } from './keys.js'

const SAMPLES = 8 * limits.keyRangesMax
/** Statistics go in the catalog, which every host holds. */
const STORED_BYTES_MAX = 128 * 1024

/** Counts the objects of each value of a key. With too many values, it cuts ranges from a sample. */
export class Tally {
  private readonly keying: Keying
  private readonly counts = new Map<KeyId, KeyRange>()
  private readonly sample: KeyRange[] = []
  private readonly stride: number
  private untilSample = 1

  constructor(key: readonly Ordering[], objects: number) {
    this.keying = new Keying(key)
    this.stride = Math.ceil(objects / SAMPLES)
  }

  add(object: AnyRecord): void {
    const { keying, counts, sample, stride } = this
    if (--this.untilSample === 0) {
      sample.push({ from: keying.keyOf(object), objects: stride })
      // Uneven steps, by the golden ratio, so that data with a period is not always met at the same point.
      this.untilSample = 1 + Math.floor(((sample.length * 0.618_033_988_75) % 1) * (2 * stride - 1))
    }
    if (counts.size > limits.keyRangesMax) return
    const id = keying.idOf(object)
    const counted = counts.get(id)
    if (counted) counted.objects++
    else counts.set(id, { from: keying.keyOf(object), objects: 1 })
  }

  get statistics(): KeyStatistics {
    const { compareKeys } = this.keying
    const inOrder = (ranges: KeyRange[]): KeyRange[] => ranges.sort((a, b) => compareKeys(a.from, b.from))
    const counted = [...this.counts.values()]
    if (counted.length <= limits.keyRangesMax) return { ranges: inOrder(counted), exact: true }
    // The values that were counted give bounds even if the sample met only one that is very common.
    const points = inOrder([...this.sample, ...counted.map(({ from }) => ({ from, objects: 1 }))])
    const values = joined(points, (last, next) => compareKeys(last.from, next.from) === 0)
    const objectsMax = (this.stride * SAMPLES) / limits.keyRangesMax
    const valuesMax = Math.floor((2 * values.length) / limits.keyRangesMax)
    const fits = (last: KeyRange, next: KeyRange, index: number): boolean =>
      index % valuesMax !== 0 && last.objects + next.objects <= objectsMax
    return { ranges: joined(values, fits), exact: false }
  }
}

/** With fewer ranges, if its keys are long. */
export function smallEnough(statistics: KeyStatistics): KeyStatistics {
  const { ranges } = statistics
  if (ranges.length <= 2 || encodeValue(ranges, 'key').length <= STORED_BYTES_MAX) return statistics
  return smallEnough({ ranges: joined(ranges, (_last, _next, index) => index % 2 === 1), exact: false })
}

function joined(ranges: KeyRange[], joins: (last: KeyRange, next: KeyRange, index: number) => boolean): KeyRange[] {
  const result: KeyRange[] = []
  for (const [index, next] of ranges.entries()) {
    const last = result.at(-1)
    if (last && joins(last, next, index)) last.objects += next.objects
    else result.push({ ...next })
  }
  return result
}
