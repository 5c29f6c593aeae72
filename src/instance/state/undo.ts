import { copyWithin, deepCopy } from '../../records/copy.js'
import { type AnyRecord, isPlainObject, setField } from '../../records/record.js'
import type { Cell } from './cell.js'
import type { StateTable } from './table.js'

const FLAT_FIELDS_MAX = 32
const NOTES_MAX = 128
// In the notes, these are the only objects.
const OBJECT = {}
const ARRAY = {}
const END = {}

/** Saves one key's state before a call. It runs for every record, and is tuned on bench/wordcount.ts and Nexmark. */
export class Undo {
  private saved: 'copy' | 'fields' | 'notes' | 'nothing' = 'nothing'
  private copy: object | undefined = undefined
  private fields = 0
  private readonly names: string[] = []
  private readonly values: unknown[] = []
  /** A tree of objects and arrays, written out in order. Unlike a copy, it costs no allocation. */
  private readonly notes: unknown[] = []
  private at = 0

  /** State of more than `valuesMax` values is not saved: copying it for each record would cost too much. */
  save(table: StateTable, cell: Cell, valuesMax: number): void {
    const { state } = cell
    if (cell.step !== table.step) this.keep(table.touch(cell))
    else if (state === undefined) this.keep(undefined)
    else if (cell.size !== 'flat' || !this.saveFields(state as AnyRecord)) this.saveDeeply(cell, valuesMax)
  }

  private keep(copy: object | undefined): void {
    this.saved = 'copy'
    this.copy = copy
  }

  private saveFields(state: AnyRecord): boolean {
    const { names, values } = this
    let count = 0
    for (const name in state) {
      const value = state[name]
      if ((typeof value === 'object' && value !== null) || count === FLAT_FIELDS_MAX) return false
      names[count] = name
      values[count++] = value
    }
    this.fields = count
    this.saved = 'fields'
    return true
  }

  private saveDeeply(cell: Cell, valuesMax: number): void {
    if ((cell.size === 'flat' || cell.size === 'tree') && this.note(cell.state!, 0) >= 0) {
      cell.size = 'tree'
      this.saved = 'notes'
      return
    }
    const worthTrying = cell.size !== 'large' || valuesMax === Number.POSITIVE_INFINITY
    const copy = worthTrying ? copyWithin(cell.state!, valuesMax) : undefined
    cell.size = copy ? 'small' : 'large'
    if (copy) this.keep(copy)
    else this.saved = 'nothing'
  }

  /** Gives where its notes end, or -1 if there is no room or it holds other kinds of object. */
  private note(branch: object, start: number): number {
    const { notes } = this
    let at = start
    if (at > NOTES_MAX - 2) return -1
    if (Array.isArray(branch)) {
      notes[at++] = ARRAY
      for (let index = 0; index < branch.length; index++) {
        const item: unknown = branch[index]
        if (typeof item === 'object' && item !== null) at = this.note(item, at)
        else notes[at++] = item
        if (at < 0 || at > NOTES_MAX - 2) return -1
      }
    } else if (isPlainObject(branch)) {
      notes[at++] = OBJECT
      for (const name in branch) {
        const value = branch[name]
        notes[at++] = name
        if (typeof value === 'object' && value !== null) at = this.note(value, at)
        else notes[at++] = value
        if (at < 0 || at > NOTES_MAX - 2) return -1
      }
    } else return -1
    notes[at] = END
    return at + 1
  }

  private fromNotes(): unknown {
    const { notes } = this
    const first = notes[this.at++]
    if (first !== ARRAY && first !== OBJECT) return first
    const branch: unknown[] | AnyRecord = first === ARRAY ? [] : {}
    while (notes[this.at] !== END) {
      if (Array.isArray(branch)) branch.push(this.fromNotes())
      else setField(branch, notes[this.at++] as string, this.fromNotes())
    }
    this.at++
    return branch
  }

  /** False if the state was not saved. The old object is dropped, since the failed call may still hold it. */
  restore(cell: Cell): boolean {
    if (this.saved === 'nothing') return false
    if (this.saved === 'copy') cell.state = deepCopy(this.copy)
    else if (this.saved === 'notes') {
      this.at = 0
      cell.state = this.fromNotes() as object
    } else {
      const state: AnyRecord = {}
      for (let index = 0; index < this.fields; index++) setField(state, this.names[index]!, this.values[index])
      cell.state = state
    }
    return true
  }
}
