import FlatQueue from 'flatqueue'
import type { Cell } from '../state/cell.js'

/** One clock's timers, earliest first. A timer that moves later keeps its old place until that comes up. */
export class Timers {
  private readonly queue = new FlatQueue<Cell>()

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
    this.queue.push(cell, time)
  }

  /** When the earliest is due. */
  get next(): number {
    const { queue } = this
    for (let cell = queue.peek(); cell !== undefined; cell = queue.peek()) {
      const time = queue.peekValue()!
      if (cell[this.queued] === time && cell[this.timer] === time) return time
      queue.pop()
      if (cell[this.queued] !== time) continue
      cell[this.queued] = undefined
      this.enqueue(cell)
    }
    return Number.POSITIVE_INFINITY
  }

  /** Takes the cell of the earliest timer up to `limit` off the queue. Its timer is still set: fire it or `enqueue` it. */
  take(limit: number): Cell | undefined {
    if (this.next > limit) return undefined
    const cell = this.queue.pop()
    if (cell) cell[this.queued] = undefined
    return cell
  }
}
