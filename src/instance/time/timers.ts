import FlatQueue from 'flatqueue'
import type { Cell } from '../state/cell.js'

/** Cells that were queued one after another for one time. Windows close in crowds, which then take one place in the heap. */
interface Crowd {
  cells: Cell[]
  taken: number
}

const NOBODY: Cell[] = []

/** One clock's timers, earliest first. A timer that moves later keeps its old place until that comes up. */
export class Timers {
  private readonly queue = new FlatQueue<Crowd>()
  private latest: Crowd | undefined = undefined
  private latestTime = Number.NaN

  constructor(
    private readonly timer: 'eventTimer' | 'wallTimer',
    private readonly queued: 'eventQueued' | 'wallQueued',
  ) {}

  get(cell: Cell): number | undefined {
    return cell[this.timer]
  }

  set(cell: Cell, time: number | undefined): void {
    cell[this.timer] = time
    this.enqueue(cell)
  }

  enqueue(cell: Cell): void {
    const time = cell[this.timer]
    if (time === undefined || time >= (cell[this.queued] ?? Number.POSITIVE_INFINITY)) return
    cell[this.queued] = time
    if (this.latest !== undefined && time === this.latestTime) this.latest.cells.push(cell)
    else {
      this.latest = { cells: [cell], taken: 0 }
      this.latestTime = time
      this.queue.push(this.latest, time)
    }
  }

  /** When the earliest is due. */
  get next(): number {
    const { queue } = this
    for (let crowd = queue.peek(); crowd !== undefined; crowd = queue.peek()) {
      const time = queue.peekValue()!
      const cell = crowd.cells[crowd.taken]!
      if (cell[this.queued] === time && cell[this.timer] === time) return time
      this.pop()
      if (cell[this.queued] !== time) continue
      cell[this.queued] = undefined
      this.enqueue(cell)
    }
    return Number.POSITIVE_INFINITY
  }

  /** Takes the cell of the earliest timer up to `limit` off the queue. Its timer is still set: fire it or `enqueue` it. */
  take(limit: number): Cell | undefined {
    if (this.next > limit || this.queue.length === 0) return undefined
    const cell = this.pop()
    cell[this.queued] = undefined
    return cell
  }

  private pop(): Cell {
    const crowd = this.queue.peek()!
    const cell = crowd.cells[crowd.taken++]!
    if (crowd.taken === crowd.cells.length) {
      this.queue.pop()
      if (crowd === this.latest) this.latest = undefined
      // The heap may go on holding what it has given up.
      crowd.cells = NOBODY
    }
    return cell
  }
}
