import type { TimerClock } from '../../define/module.js'
import type { Cell } from '../state/cell.js'
import type { StateTable } from '../state/table.js'
import { Undo } from '../state/undo.js'

/** Remembers what one call changes in state and timers, so that it can be undone. */
export class Guard {
  private valuesMax = 0
  private count = 0
  private readonly cells: Cell[] = []
  private readonly undos: Undo[] = []
  private timers: [Cell, TimerClock, number | undefined][] | undefined = undefined

  constructor(private readonly table: StateTable) {}

  /** State of more than `valuesMax` values is not saved. */
  start(valuesMax: number): void {
    this.valuesMax = valuesMax
    this.count = 0
    this.timers = undefined
  }

  /** Call before the cell's state changes. */
  save(cell: Cell): Cell {
    const index = this.count++
    if (index === this.undos.length) this.undos.push(new Undo())
    this.cells[index] = cell
    this.undos[index]!.save(this.table, cell, this.valuesMax)
    return cell
  }

  /** For a cell that the step has touched. */
  setTimer(cell: Cell, clock: TimerClock, time: number | undefined): void {
    const timers = this.table.timers[clock]
    if (timers.get(cell) === time) return
    this.timers ??= []
    this.timers.push([cell, clock, timers.get(cell)])
    timers.set(cell, time)
  }

  get saved(): Cell[] {
    return this.cells.slice(0, this.count)
  }

  /** False if some state had not been saved. */
  restore(): boolean {
    for (const [cell, clock, time] of this.timers?.reverse() ?? []) this.table.timers[clock].set(cell, time)
    let restored = true
    for (let index = this.count - 1; index >= 0; index--)
      restored = this.undos[index]!.restore(this.cells[index]!) && restored
    this.start(this.valuesMax)
    return restored
  }
}
