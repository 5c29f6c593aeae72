import { limits } from '../../model/limits.js'
import type { Handler } from '../logic/hooks.js'
import type { Cell } from '../state/cell.js'
import type { Call } from './call.js'
import type { Caller } from './caller.js'

/** Calls that have started or wait, for each that may run: finished ones hold their output behind a slow one. */
const BACKLOG_FACTOR = 16

interface Task {
  call: Call
  handler: Handler
  subject: unknown
  done: boolean
}

/** Runs calls side by side, one at a time for a key, and writes their output in the order of their input. */
export class Pool {
  /** Summed over calls. */
  private callsMs = 0
  private readonly tasks: Task[] = []
  /** For each key with a call running, those that wait behind it. */
  private readonly lines = new Map<Cell, Task[]>()
  private running = 0
  private callMs = Number.POSITIVE_INFINITY
  private fault: { thrown: unknown } | undefined = undefined
  private wake: (() => void) | undefined

  constructor(
    private readonly caller: Caller,
    private readonly concurrency: number,
  ) {}

  /** How long its calls have taken since this was last asked. */
  takeUse(): { callsMs: number; concurrency: number } {
    const { callsMs, concurrency } = this
    this.callsMs = 0
    return { callsMs, concurrency }
  }

  /** Whether a call for this key may be added now. */
  hasRoom(cell: Cell | undefined): boolean {
    if (this.fault || this.tasks.length >= this.concurrency * BACKLOG_FACTOR) return false
    const line = cell && this.lines.get(cell)
    // A step waits for every call that it admitted, so a hot key's line must stay short in time.
    return line ? line.length < 1 + limits.stepMsMin / this.callMs : this.running < this.concurrency
  }

  add(call: Call, handler: Handler, subject: unknown): void {
    const task = { call, handler, subject, done: false }
    this.tasks.push(task)
    const line = call.cell && this.lines.get(call.cell)
    if (line) line.push(task)
    else void this.runLine(task)
  }

  /** Resolves when a call has ended. Throws, once none is running, if the step cannot go on. */
  async progress(): Promise<void> {
    if (this.fault) return this.drain()
    await this.nextEnd()
  }

  async drain(): Promise<void> {
    while (this.running > 0) await this.nextEnd()
    const { fault } = this
    this.fault = undefined
    this.tasks.length = 0
    if (fault) throw fault.thrown
  }

  private nextEnd(): Promise<void> {
    return new Promise((resolve) => {
      this.wake = resolve
    })
  }

  private async runLine(first: Task): Promise<void> {
    const { cell } = first.call
    const line: Task[] = []
    if (cell) this.lines.set(cell, line)
    this.running++
    try {
      for (let task: Task | undefined = first; task && !this.fault; task = line.shift()) {
        const startedAt = this.caller.clock.elapsed()
        await this.caller.run(task.call, task.handler, task.subject)
        const ms = this.caller.clock.elapsed() - startedAt
        this.callMs = Number.isFinite(this.callMs) ? 0.9 * this.callMs + 0.1 * ms : ms
        this.callsMs += ms
        task.done = true
        while (this.tasks[0]?.done && !this.fault) this.caller.publish(this.tasks.shift()!.call)
        this.wake?.()
      }
    } catch (thrown) {
      this.fault ??= { thrown }
    }
    if (cell) this.lines.delete(cell)
    this.running--
    this.wake?.()
  }
}
