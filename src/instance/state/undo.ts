import { copyWithin, deepCopy } from '../../records/copy.js'
import { type AnyRecord, setField } from '../../records/record.js'
import type { Cell } from './cell.js'
import type { StateTable } from './table.js'

const FLAT_FIELDS_MAX = 32

/** Saves one key's state before a call. It runs for every record, and is tuned on bench/wordcount.ts. */
export class Undo {
  private saved: 'copy' | 'fields' | 'nothing' = 'nothing'
  private copy: object | undefined = undefined
  private fields = 0
  private readonly names: string[] = []
  private readonly values: unknown[] = []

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
    const worthTrying = cell.size !== 'large' || valuesMax === Number.POSITIVE_INFINITY
    const copy = worthTrying ? copyWithin(cell.state!, valuesMax) : undefined
    cell.size = copy ? 'small' : 'large'
    if (copy) this.keep(copy)
    else this.saved = 'nothing'
  }

  /** False if the state was not saved. The old object is dropped, since the failed call may still hold it. */
  restore(cell: Cell): boolean {
    if (this.saved === 'nothing') return false
    if (this.saved === 'copy') cell.state = deepCopy(this.copy)
    else {
      const state: AnyRecord = {}
      for (let index = 0; index < this.fields; index++) setField(state, this.names[index]!, this.values[index])
      cell.state = state
    }
    return true
  }
}
