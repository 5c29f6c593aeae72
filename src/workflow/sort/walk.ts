import type { RowReader } from '../../records/batch/assemble.js'
import type { AnyRecord } from '../../records/record.js'

/** Rows of one batch. */
export interface Stretch {
  read: RowReader
  from: number
  to: number
}

/** The objects of some stretches in turn. A generator would cost more than reading them does: bench/workflow. */
export class Walk implements IterableIterator<AnyRecord> {
  private readonly stretches: Iterator<Stretch>
  private read!: RowReader
  private at = 0
  private to = 0

  constructor(stretches: Iterable<Stretch>) {
    this.stretches = stretches[Symbol.iterator]()
  }

  [Symbol.iterator](): this {
    return this
  }

  next(): IteratorResult<AnyRecord> {
    const done = this.at === this.to && !this.moveOn()
    return { done, value: done ? undefined : this.read(this.at++) } as IteratorResult<AnyRecord>
  }

  private moveOn(): boolean {
    const { done, value } = this.stretches.next()
    if (done) return false
    ;({ read: this.read, from: this.at, to: this.to } = value)
    return this.at < this.to || this.moveOn()
  }
}
