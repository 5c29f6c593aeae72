import type { Objects } from '../../define/workflow.js'
import type { AnyRecord } from '../../records/record.js'
import type { Group } from '../sort/sorted-run.js'
import type { TaskLine } from './line.js'

/** A group, as an activity's function gets it. */
export class Handout implements Objects {
  readonly length: number
  readonly #group: Group
  readonly #select: (object: AnyRecord) => AnyRecord
  readonly #line: TaskLine
  #current: AnyRecord | undefined

  constructor(group: Group, select: (object: AnyRecord) => AnyRecord, line: TaskLine) {
    this.length = group.count
    this.#group = group
    this.#select = select
    this.#line = line
  }

  /** The last object of a walk that has not come to its end. */
  static currentOf(handout: Handout): AnyRecord | undefined {
    return handout.#current
  }

  [Symbol.iterator](): IterableIterator<AnyRecord> {
    const rest = this.#group.walk()[Symbol.iterator]()
    const walk = {
      [Symbol.iterator]: () => walk,
      next: () => {
        this.#line.heed()
        const { done, value } = rest.next()
        this.#current = value
        return { done, value: done ? undefined : this.#select(value) } as IteratorResult<AnyRecord>
      },
    }
    return walk
  }
}
