import type { Slot } from '../../model/slots.js'
import { shownKey } from '../../records/key.js'
import type { Reading } from '../protocol.js'
import type { Delivery } from './delivery.js'
import { NO_SLOT } from './row-keys.js'

/** Of each stretch of rows. Counting every row's key would cost the hot path more than it tells. */
const SAMPLES_MAX = 128
const KEYS_MAX = 3

/** Notes what a step reads, for its host's measurements. */
export class Gauge {
  /** Of the inputs' records, before any filter: in this step, and in earlier ones. */
  private passedNow = 0
  private passedBefore = 0
  private recordsRead = 0
  private entered: Reading['entered'] = []
  private readonly slots = new Map<Slot, number>()
  private readonly keys = new Map<unknown, { key: unknown; records: number }>()

  get passed(): number {
    return Math.round(this.passedBefore + this.passedNow)
  }

  opened({ isFilteredOut, worth }: Delivery): void {
    if (isFilteredOut) this.passedNow += worth
  }

  /** The delivery's rows from `first` up to where it stands have been taken. */
  note({ batch, rows, at, keys, entry, worth }: Delivery, first: number): void {
    const records = at - first
    this.recordsRead += records
    if (records <= 0 || entry.kind !== 'records') return
    this.passedNow += records * worth
    this.entered.push([batch.stamp.enteredAt, records])
    const samples = keys ? Math.min(records, SAMPLES_MAX) : 0
    for (let sample = 0; sample < samples; sample++) {
      // Not at even strides, which keys that come in turns would fall in with.
      const place = records === samples ? sample : Math.floor(((sample * 0.618034) % 1) * records)
      const code = keys!.codes[rows[first + place]!]!
      const [slot, id] = [keys!.slots[code]!, keys!.ids[code]]
      if (slot === NO_SLOT) continue
      this.slots.set(slot, (this.slots.get(slot) ?? 0) + records / samples)
      this.keys.set(id, { key: keys!.keys[code], records: (this.keys.get(id)?.records ?? 0) + records / samples })
    }
  }

  /** Ends the step. */
  take(busyMs: number): Reading {
    const { recordsRead, entered } = this
    const busiest = [...this.keys.values()].sort((a, b) => b.records - a.records).slice(0, KEYS_MAX)
    const keys = busiest.map(({ key, records }): [string, number] => [shownKey(key), records])
    const reading = { recordsRead, busyMs, entered, slots: [...this.slots], keys }
    this.passedBefore += this.passedNow
    this.rewind()
    return reading
  }

  rewind(): void {
    this.recordsRead = this.passedNow = 0
    this.entered = []
    this.slots.clear()
    this.keys.clear()
  }
}
