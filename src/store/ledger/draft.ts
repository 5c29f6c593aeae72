import type { NewItem, Row, Span } from '../backend.js'
import type { Appended } from '../store.js'
import { keyOf, type Replica, Rows } from './replica.js'
import { GARBAGE_SHELF } from './shelves.js'
import type { Counters, Table, Tables } from './tables.js'

/** Thrown through a change whose replica has moved on while it waited for a read. */
export const OVERTAKEN: unique symbol = Symbol('overtaken')

/** Bytes, or a blob that has been uploaded. */
export type Body = Uint8Array | { id: string; length: number }

export const NO_BYTES: Uint8Array = new Uint8Array(0)

/** A change to the ledger, as it is being worked out. It reads its own writes. */
export class Draft extends Rows {
  readonly items: NewItem[] = []
  readonly appended: Appended[] = []
  readonly basis: number
  private readonly changed = new Map<Table, Map<string, unknown>>()
  private readonly discarded: Span[] = []

  constructor(
    private readonly replica: Replica,
    /** The store's clock. */
    readonly now: number,
  ) {
    super()
    this.basis = replica.revision
  }

  get<Name extends Table>(table: Name, name: string): Tables[Name] | undefined {
    const changed = this.changed.get(table)
    return changed?.has(name) ? (changed.get(name) as Tables[Name] | undefined) : this.base.get(table, name)
  }

  names(table: Table): string[] {
    const changed = this.changed.get(table)
    const names = this.base.names(table)
    if (changed === undefined) return names
    return [...new Set([...names, ...changed.keys()])].filter((name) => this.get(table, name) !== undefined)
  }

  /** Undefined deletes the row. */
  set<Name extends Table>(table: Name, name: string, value: Tables[Name] | undefined): void {
    if (!this.changed.has(table)) this.changed.set(table, new Map())
    this.changed.get(table)!.set(name, value)
  }

  /** Changes some fields of a row that exists. */
  amend<Name extends Table>(table: Name, name: string, fields: Partial<Tables[Name]>): void {
    this.set(table, name, Object.assign({}, this.get(table, name), fields) as Tables[Name])
  }

  next(counter: keyof Counters): number {
    const counters = this.get('counters', '') ?? { epoch: 0, id: 0 }
    this.set('counters', '', { ...counters, [counter]: counters[counter] + 1 })
    return counters[counter] + 1
  }

  put(shelf: string, place: number, note: unknown, body: Body = NO_BYTES, records = 0): void {
    const size = body.length
    this.items.push({ shelf, place, note: JSON.stringify(note), size, records, body: 'id' in body ? body.id : body })
  }

  /** The items are deleted later, by `tidy`. */
  discard(span: Span): void {
    if ('prefix' in span || span.from < span.to) this.discarded.push(span)
  }

  /** The rows that differ. Call once, last. */
  finish(): Row[] {
    if (this.discarded.length > 0) {
      const { first, next } = this.get('garbage', '') ?? { first: 0, next: 0 }
      this.put(GARBAGE_SHELF, next, this.now, new TextEncoder().encode(JSON.stringify(this.discarded)))
      this.set('garbage', '', { first, next: next + 1 })
    }
    const rows: Row[] = []
    for (const [table, values] of this.changed) {
      for (const [name, value] of values) {
        const text = value === undefined ? null : JSON.stringify(value)
        if (text !== this.base.textOf(table, name)) rows.push([keyOf(table, name), text])
      }
    }
    return rows
  }

  private get base(): Replica {
    if (this.replica.revision !== this.basis) throw OVERTAKEN
    return this.replica
  }
}
