import type { AnyRecord } from '../../records/record.js'
import { firstPast } from '../logic/search.js'
import type { Delivery } from './delivery.js'

interface Stretch {
  delivery: Delivery
  rows: Int32Array
  /** The index of its first row among all. */
  first: number
}

/** The rows of one write of a sink, numbered from 0. */
export class Places {
  length = 0
  private readonly stretches: Stretch[] = []

  /** Takes the delivery's next rows. */
  take(delivery: Delivery, rowsMax: number): void {
    const rows = delivery.rows.subarray(delivery.at, delivery.at + rowsMax)
    this.stretches.push({ delivery, rows, first: this.length })
    delivery.at += rows.length
    this.length += rows.length
  }

  at(index: number): [Delivery, number] {
    const { stretches } = this
    const { delivery, rows, first } = stretches[firstPast(stretches, (each) => each.first > index) - 1]!
    return [delivery, rows[index - first]!]
  }

  read(use: (record: AnyRecord, index: number) => void): void {
    for (const { delivery, rows, first } of this.stretches)
      for (let at = 0; at < rows.length; at++) use(delivery.read(rows[at]!), first + at)
  }
}
