import { bisector } from 'd3-array'
import { ascending, type Ordering, type Piece } from '../../model/collection.js'
import { limits } from '../../model/limits.js'
import type { ActivityOutline } from '../../model/workflow.js'
import type { AnyRecord } from '../../records/record.js'
import { orderOf } from '../plan/graph.js'
import type { Checkpoint } from '../run/task.js'
import { Keying } from '../sort/keys.js'
import { Scratch } from '../sort/scratch.js'
import { type Group, SortedRun } from '../sort/sorted-run.js'
import { Sorter } from '../sort/sorter.js'
import { Spool } from '../sort/spool.js'
import type { Input, Slab } from './input.js'

/** Smaller batches are cheaper to join than to fetch one by one. */
const KEPT_BATCH_BYTES_MIN = 8 * 1024

/** Gives a replica its pieces as its annotations promise: grouped, in order, and fit to be walked again. */
export class Arrangement {
  private readonly order: Ordering[]
  private readonly grouping: Keying
  private readonly ordering: Keying
  private scratch = new Scratch()
  private sortedGroups: Front<Group> | undefined
  private sortedObjects: Front<AnyRecord> | undefined

  /** `pieces` are asked for in their order. Those that the input cannot sort are all sorted in one pass. */
  constructor(
    activity: ActivityOutline,
    private readonly input: Input,
    private readonly pieces: readonly Piece[],
  ) {
    this.order = orderOf(activity)
    this.grouping = new Keying(ascending(activity.groupBy))
    this.ordering = new Keying(activity.orderBy)
  }

  /** What is left of a piece. */
  async *objects(piece: Piece, { passed, after }: Pick<Checkpoint, 'passed' | 'after'>): AsyncGenerator<Slab> {
    const { input, order, ordering } = this
    if (piece.by === 'place' && order.length === 0)
      return yield* input.read(after === undefined ? { ...piece, from: piece.from + passed } : piece, order, after)
    let left = passed
    function* unpassed(objects: Iterable<AnyRecord>): Generator<AnyRecord> {
      for (const object of objects) if (left-- <= 0) yield object
    }
    if (input.sorts(order)) {
      for await (const { objects } of input.read(piece, order)) yield { objects: unpassed(objects) }
      return
    }
    this.sortedObjects ??= new Front((await this.sorted()).next().value?.walk() ?? [])
    yield {
      objects: unpassed(this.sortedObjects.takeWhile((object) => isBefore(piece, ordering.keyOf(object), ordering))),
    }
  }

  /** The groups of a piece, some at a time, from the one after a key. */
  async *groups(piece: Piece, after: unknown[] | undefined): AsyncGenerator<Iterable<Group>> {
    const { grouping } = this
    function* unpassed(groups: Iterable<Group>): Generator<Group> {
      for (const group of groups) if (after === undefined || grouping.compareKeys(group.key, after) > 0) yield group
    }
    if (this.input.sorts(this.order)) {
      for await (const run of this.runsOf(piece)) yield unpassed(run.groups())
      return
    }
    this.sortedGroups ??= new Front(await this.sorted())
    yield unpassed(this.sortedGroups.takeWhile(({ key }) => isBefore(piece, key, grouping)))
  }

  async whole(): Promise<Group> {
    const { input, order } = this
    if (!input.sorts(order)) return (await this.sorted()).next().value ?? { key: [], count: 0, walk: () => [] }
    const spool = new Spool(this.scratch, input.select)
    for await (const { objects, rows } of input.read(input.whole, order)) {
      if (rows?.bytes && rows.bytes.length >= KEPT_BATCH_BYTES_MIN) spool.addBatch(rows.bytes, rows.count)
      else for (const object of objects) spool.add(object)
    }
    spool.seal()
    return { key: [], count: spool.count, walk: () => spool.walk() }
  }

  close(): void {
    this.scratch.close()
  }

  private async sorted(): Promise<Generator<Group, undefined>> {
    const sorter = new Sorter(this.grouping, this.ordering, this.scratch, limits.sortBytesMax, memberOf(this.pieces))
    for await (const { objects } of this.input.read()) for (const object of objects) sorter.add(object)
    return sorter.groups()
  }

  /** A database gives its objects in order, so groups are handed on as they come. */
  private async *runsOf(piece: Piece): AsyncGenerator<SortedRun> {
    const { grouping } = this
    let run = new SortedRun(this.scratch)
    let first: AnyRecord | undefined
    for await (const { objects } of this.input.read(piece, this.order)) {
      for (const object of objects) {
        if (first !== undefined && grouping.compareObjects(first, object) !== 0) {
          run.endGroup(grouping.keyOf(first))
          first = undefined
          if (this.scratch.bytes >= limits.spoolBytesMax / 2) run = yield* this.handedOn(run)
        }
        first ??= object
        run.add(object)
      }
    }
    if (first !== undefined) run.endGroup(grouping.keyOf(first))
    yield* this.handedOn(run)
  }

  /** Gives an empty run in its place. */
  private *handedOn(run: SortedRun): Generator<SortedRun, SortedRun> {
    run.seal()
    yield run
    this.scratch.close()
    this.scratch = new Scratch()
    return new SortedRun(this.scratch)
  }
}

function isBefore(piece: Piece, key: unknown[], keying: Keying): boolean {
  return piece.by === 'place' || piece.to === undefined || keying.compareKeys(key, piece.to) < 0
}

function memberOf(pieces: readonly Piece[]): (object: AnyRecord) => boolean {
  const keyed = pieces.filter((piece) => piece.by === 'key')
  if (keyed.length === 0) return () => true
  const keying = new Keying(keyed[0]!.key)
  const search = bisector(({ to }: (typeof keyed)[number], key: unknown[]) => (to ? keying.compareKeys(to, key) : 1))
  return (object) => {
    const key = keying.keyOf(object)
    const piece = keyed[search.right(keyed, key)]
    return piece !== undefined && (piece.from === undefined || keying.compareKeys(piece.from, key) <= 0)
  }
}

/** A list that is taken from the front, a stretch at a time. */
class Front<Value> {
  private readonly rest: Iterator<Value>
  private next: IteratorResult<Value> | undefined

  constructor(values: Iterable<Value>) {
    this.rest = values[Symbol.iterator]()
  }

  *takeWhile(belongs: (value: Value) => boolean): Generator<Value> {
    for (this.next ??= this.rest.next(); !this.next.done && belongs(this.next.value); this.next = this.rest.next())
      yield this.next.value
  }
}
