import { hasSingleState, type ModuleDefinition } from '../../define/module.js'
import type { ModuleSpec } from '../../model/catalog.js'
import type { Slot } from '../../model/slots.js'
import { slotOf } from '../../records/key.js'
import type { Delivery } from '../input/delivery.js'
import type { Cell } from '../state/cell.js'
import type { StateTable } from '../state/table.js'
import type { StepBound } from '../step-bound.js'
import type { Call, Hook } from './call.js'
import type { Caller, Handler } from './caller.js'
import { Pool } from './pool.js'

const SINGLE_SLOT = slotOf(null)
const LOOKAHEAD = 32

function rethrow(error: unknown): never {
  throw error
}

/** Turns deliveries and ends into calls of a module's code. */
export class Dispatcher {
  /** `onEnd` runs for each key, where it otherwise runs once in the instance. */
  readonly endsByKey: boolean
  /** Only written, which keeps the compiler from dropping the reads that make it. */
  lookedAhead = 0
  private readonly process: Handler
  private readonly pool: Pool | undefined
  private readonly single: boolean
  private readonly mixed: boolean

  constructor(
    private readonly definition: ModuleDefinition,
    { inputs }: ModuleSpec,
    private readonly caller: Caller,
    private readonly table: StateTable,
    private readonly bound: StepBound,
  ) {
    const { concurrency = 1 } = definition
    this.process = definition.process.bind(definition) as Handler
    this.pool = concurrency > 1 ? new Pool(caller, concurrency) : undefined
    this.single = hasSingleState(definition)
    this.endsByKey = this.single || inputs.some((input) => input.policy === 'keyed')
    this.mixed = inputs.some((input) => input.policy !== 'broadcast')
  }

  /** Takes rows until none is left or the step's bound is reached. Calls may still be in flight: see `drain`. */
  async deliver(delivery: Delivery): Promise<void> {
    if (delivery.entry.kind === 'announcement') return this.announce(delivery)
    const cells: (Cell | undefined)[] = new Array(delivery.keys?.found.length ?? 0).fill(undefined)
    const shared = delivery.input.spec.policy === 'broadcast'
    const pool = shared ? undefined : this.pool
    if (shared) await this.drain()
    while (!delivery.done && !this.bound.reached) {
      const waiting = pool ? this.admit(pool, delivery, cells) : this.runRows(delivery, cells, shared)
      if (waiting === undefined) continue
      await waiting
      this.bound.check()
    }
  }

  async drain(): Promise<void> {
    await this.pool?.drain()
  }

  /** The hot loop, tuned on bench/wordcount.ts. It stops at a call that gives a promise. */
  private runRows(delivery: Delivery, cells: (Cell | undefined)[], shared: boolean): Promise<void> | undefined {
    const { caller, bound } = this
    while (!delivery.done) {
      if (delivery.keys !== undefined && delivery.at % LOOKAHEAD === 0) this.lookAhead(delivery, cells)
      const waiting = this.take(caller.next(), delivery, cells, shared, undefined)
      if (waiting !== undefined) return waiting
      if (bound.tick()) break
    }
    return undefined
  }

  /** Reads the coming rows' states in one tight loop, so that their cache misses overlap. */
  private lookAhead({ rows, at, keys }: Delivery, cells: (Cell | undefined)[]): void {
    const { codes } = keys!
    let seen = 0
    for (let index = at; index < at + LOOKAHEAD && index < rows.length; index++) {
      if (typeof cells[codes[rows[index]!]!]?.state === 'object') seen++
    }
    this.lookedAhead = seen
  }

  private admit(pool: Pool, delivery: Delivery, cells: (Cell | undefined)[]): Promise<void> | undefined {
    while (!delivery.done) {
      if (!pool.hasRoom(this.cellOf(delivery, delivery.rows[delivery.at]!, cells))) return pool.progress()
      this.take(this.caller.next(true), delivery, cells, false, pool)
      if (this.bound.tick()) break
    }
    return undefined
  }

  private take(
    call: Call,
    delivery: Delivery,
    cells: (Cell | undefined)[],
    shared: boolean,
    pool: Pool | undefined,
  ): Promise<void> | undefined {
    const row = delivery.rows[delivery.at++]!
    const { keys } = delivery
    call.hook = 'process'
    call.delivery = delivery
    call.row = row
    call.origin = delivery.input.origin
    call.number = delivery.entry.offset + row
    call.time = delivery.timeOf(row)
    call.cell = this.cellOf(delivery, row, cells)
    call.shared = shared
    call.mayEmit = !(shared && this.mixed)
    if (keys !== undefined && call.cell === undefined) {
      const { error } = keys.found[keys.codes[row]!] as { error: unknown }
      return pool ? void pool.add(call, rethrow, error) : this.caller.run(call, rethrow, error)
    }
    const record = delivery.read(row)
    return pool ? void pool.add(call, this.process, record) : this.caller.run(call, this.process, record)
  }

  private cellOf({ keys }: Delivery, row: number, cells: (Cell | undefined)[]): Cell | undefined {
    if (keys === undefined) return this.singleCell()
    const code = keys.codes[row]!
    const known = cells[code]
    if (known !== undefined) return known
    const found = keys.found[code]!
    if ('id' in found) cells[code] = this.table.cellOf(found.key, found.id, found.slot)
    return cells[code]
  }

  private singleCell(): Cell | undefined {
    return this.single ? this.table.cellOf(null, null, SINGLE_SLOT) : undefined
  }

  private async announce(delivery: Delivery): Promise<void> {
    const { definition } = this
    if (delivery.done) return
    delivery.at++
    if (!definition.onAnnounce) return
    await this.drain()
    const call = this.barrier('onAnnounce', this.singleCell(), delivery.entry.seq)
    call.delivery = delivery
    call.origin = { kind: 'announcement', stream: delivery.input.spec.stream }
    call.time = delivery.timeOf(0)
    call.shared = true
    await this.caller.run(call, definition.onAnnounce.bind(definition) as Handler, delivery.read(0))
  }

  async endSlot(slot: Slot, mark: number): Promise<void> {
    if (!this.definition.onEnd || !this.endsByKey) return
    const cells = !this.single ? this.table.cellsIn(slot) : slot === SINGLE_SLOT ? [this.singleCell()] : []
    for (const cell of cells) {
      const waiting = this.end(cell, mark)
      if (waiting) await waiting
    }
  }

  async endInstance(mark: number): Promise<void> {
    if (this.definition.onEnd && !this.endsByKey) await this.end(undefined, mark)
  }

  private end(cell: Cell | undefined, mark: number): Promise<void> | undefined {
    const call = this.barrier('onEnd', cell, mark)
    call.origin = { kind: 'end', key: cell?.key ?? null }
    call.shared = cell === undefined
    return this.caller.run(call, (_, context) => this.definition.onEnd!(context), undefined)
  }

  private barrier(hook: Hook, cell: Cell | undefined, number: number): Call {
    const fields = { hook, cell, number, delivery: undefined, row: 0, time: Number.NaN, mayEmit: true }
    return Object.assign(this.caller.next(), fields)
  }
}
