import type { AnyRecord } from '../../records/record.js'
import type { Scratch } from './scratch.js'
import { Spool } from './spool.js'

export interface Group {
  key: unknown[]
  count: number
  walk(): Iterable<AnyRecord>
}

/** Groups in the order of their keys, with a list of them beside their objects. */
export class SortedRun {
  private readonly objects: Spool
  private readonly list: Spool
  private listed = 0

  constructor(scratch: Scratch) {
    this.objects = new Spool(scratch)
    this.list = new Spool(scratch)
  }

  add(object: AnyRecord): void {
    this.objects.add(object)
  }

  /** The objects since the last group have this key. */
  endGroup(key: unknown[]): void {
    this.list.add({ key, from: this.listed, to: this.objects.count })
    this.listed = this.objects.count
  }

  seal(): void {
    this.objects.seal()
    this.list.seal()
  }

  *groups(): Generator<Group> {
    for (const listed of this.list.walk()) {
      const { key, from, to } = listed as { key: unknown[]; from: number; to: number }
      yield { key, count: to - from, walk: () => this.objects.walk(from, to) }
    }
  }
}
