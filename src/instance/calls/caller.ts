import { isPlainObject } from '../../records/record.js'
import { encodeValue, storedCopyOf } from '../../records/value.js'
import { Undo } from '../state/undo.js'
import type { StepBound } from '../step-bound.js'
import { Call, type Surroundings } from './call.js'
import type { CallContext } from './context.js'

export type Handler = (subject: never, context: CallContext) => unknown

// How much state is copied before each call. An async call is slow anyway, and dearer to run again.
const SYNC_VALUES_MAX = 64
const ASYNC_VALUES_MAX = 4096

/** How to take a step again, after a call failed and the state that it changed had not been saved. */
export class Retake {
  /** These calls save their state whatever its size, and the step ends at the first. */
  readonly calls = new Set<number>()
  /** Every call saves its state, and fails if it leaves one that cannot be stored. */
  checked = false
}

/** Unwinds the step, which is then taken again. */
export const RETAKE = Symbol('retake')

/** Runs user code so that a call either succeeds, or leaves nothing but a dead letter. */
export class Caller {
  terminates = false
  private retake: Retake | undefined
  private calls = 0
  private async = false
  private readonly reused: Call
  private readonly broadcastUndo = new Undo()

  constructor(
    private readonly surroundings: Surroundings,
    private readonly firstState: (() => object) | undefined,
    private readonly bound: StepBound,
  ) {
    this.reused = new Call(surroundings)
  }

  startStep(retake: Retake | undefined): void {
    this.retake = retake
    this.calls = 0
    this.terminates = false
  }

  /** What the next attempt at this step must do otherwise. */
  nextRetake(): Retake {
    this.retake ??= new Retake()
    return this.retake
  }

  /** A call to fill in. One that may outlive the next, or holds its output, is a new one. */
  next(holds = false): Call {
    const call = holds || this.async ? new Call(this.surroundings) : this.reused
    if (holds) call.held = []
    call.ordinal = this.calls++
    return call
  }

  /** Gives a promise only if the call is not over on return. */
  run(call: Call, handler: Handler, subject: unknown): Promise<void> | undefined {
    const direct = call.held === undefined
    if (direct) this.surroundings.outbox.begin(call.origin, call.number, call.time)
    try {
      this.prepare(call)
      const result = handler(subject as never, call.context)
      if (call.held !== undefined || (result !== undefined && isThenable(result))) {
        return this.finishLater(call, result, direct)
      }
      this.succeed(call)
    } catch (error) {
      this.fail(call, error)
      if (direct) this.write(call)
    }
    return undefined
  }

  /** Writes what a call that held its output has left. */
  publish(call: Call): void {
    this.surroundings.outbox.begin(call.origin, call.number, call.time)
    this.write(call)
  }

  private prepare(call: Call): void {
    const { cell } = call
    const { table } = this.surroundings
    let valuesMax = this.async ? ASYNC_VALUES_MAX : SYNC_VALUES_MAX
    if (this.retake !== undefined || call.hook === 'onEnd') valuesMax = this.valuesMaxWithCare(call, valuesMax)
    if (call.shared && table.broadcast.state !== undefined) this.broadcastUndo.save(table, table.broadcast, valuesMax)
    if (cell !== undefined) {
      call.undo.save(table, cell, valuesMax)
      if (cell.state === undefined && this.firstState !== undefined) {
        cell.state = this.firstState()
        if (!isPlainObject(cell.state)) cell.size = 'small'
      }
    }
    call.open = true
  }

  private valuesMaxWithCare(call: Call, usual: number): number {
    const suspect = this.retake?.calls.has(call.ordinal)
    if (suspect) this.bound.reached = true
    return suspect || this.retake?.checked || call.hook === 'onEnd' ? Number.POSITIVE_INFINITY : usual
  }

  private async finishLater(call: Call, result: unknown, direct: boolean): Promise<void> {
    this.async = true
    try {
      await result
      call.open = false
      for (const held of call.held ?? []) {
        if (held.record instanceof Promise) held.record = storedCopyOf(await held.record)
      }
      this.succeed(call)
    } catch (error) {
      this.fail(call, error)
    }
    if (direct) this.write(call)
  }

  private succeed(call: Call): void {
    call.open = false
    if (this.retake?.checked) {
      if (!call.clears) encodeValue(call.cell?.state, 'state')
      if (call.shared) encodeValue(this.surroundings.table.broadcast.state, 'broadcastState')
    }
    if (!call.asks) return
    if (call.clears && call.cell) call.cell.state = undefined
    if (call.terminates) this.terminates = this.bound.reached = true
    call.asks = call.clears = call.terminates = false
  }

  private fail(call: Call, error: unknown): void {
    const { broadcast } = this.surroundings.table
    call.open = call.asks = call.clears = call.terminates = false
    const restored =
      (call.cell === undefined || call.undo.restore(call.cell)) &&
      (!call.shared || broadcast.state === undefined || this.broadcastUndo.restore(broadcast))
    if (restored) call.failure = { error }
    else {
      call.held = undefined
      // Saved whatever its size, and still not there: it was past saving before this call.
      if (this.nextRetake().calls.has(call.ordinal)) this.nextRetake().checked = true
      this.nextRetake().calls.add(call.ordinal)
      throw RETAKE
    }
  }

  private write(call: Call): void {
    const { outbox } = this.surroundings
    const { failure, held, delivery, row, hook } = call
    call.failure = call.held = undefined
    if (failure) {
      const facts = delivery ? delivery.placeOf(row) : { key: call.cell?.key }
      outbox.fail(delivery?.original(row), failure.error, hook === 'process' ? facts : { ...facts, hook })
    } else {
      for (const { output, record } of held ?? []) output ? outbox.add(output, record) : outbox.announce(record)
    }
  }
}

function isThenable(value: unknown): boolean {
  return typeof (value as PromiseLike<unknown> | null)?.then === 'function'
}
