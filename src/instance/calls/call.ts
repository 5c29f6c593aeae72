import type { OpenContext } from '../../define/types.js'
import { didYouMean, WatershedError } from '../../model/errors.js'
import type { Origin } from '../../records/batch/format.js'
import { storedCopyOf } from '../../records/value.js'
import type { Delivery } from '../input/delivery.js'
import type { Outbox, Output } from '../output/outbox.js'
import { applySchema } from '../output/schema.js'
import type { Cell } from '../state/cell.js'
import type { StateTable } from '../state/table.js'
import { Undo } from '../state/undo.js'
import { CallContext } from './context.js'

/** What all the calls of an instance share. */
export interface Surroundings {
  opened: OpenContext
  resources: unknown
  /** Begins every `ctx.id`. */
  idPrefix: string
  outbox: Outbox
  table: StateTable
}

export type Hook = 'process' | 'onAnnounce' | 'onEnd'

/** A record that waits for its call to end. With no output it is an announcement. */
export interface Held {
  output: Output | undefined
  /** A promise, while a schema is at work on it. */
  record: unknown
}

/** One call of user code. Synchronous calls reuse one, so that a record costs no allocation. */
export class Call {
  hook: Hook = 'process'
  delivery: Delivery | undefined = undefined
  row = 0
  origin: Origin = { kind: 'outside' }
  number = 0
  time = Number.NaN
  cell: Cell | undefined = undefined
  /** It is for a broadcast record or an announcement, and may change `broadcastState`. */
  shared = false
  mayEmit = true

  /** Its place in the step. */
  ordinal = 0
  open = false
  /** Set where output cannot go straight to the outbox. */
  held: Held[] | undefined = undefined
  failure: { error: unknown } | undefined = undefined
  /** It asked for one of the things below, which take effect only if it succeeds. */
  asks = false
  clears = false
  terminates = false

  readonly undo = new Undo()
  readonly context: CallContext
  private readonly onlyOutput: Output | undefined

  constructor(readonly surroundings: Surroundings) {
    const { outputs } = surroundings.outbox
    this.onlyOutput = outputs.length === 1 ? outputs[0] : undefined
    this.context = new CallContext(this)
  }

  emit(record: unknown, output = this.onlyOutput): void {
    if (!this.open || !this.mayEmit || output === undefined) this.refuseEmit()
    else if (output.schema === undefined && this.held === undefined) this.surroundings.outbox.add(output, record)
    else this.emitChecked(output, record)
  }

  outputNamed(stream: string): Output {
    const { outbox, opened } = this.surroundings
    const output = outbox.outputs.find((each) => each.stream === stream)
    if (output) return output
    const names = outbox.outputs.map((each) => each.stream)
    const hint = didYouMean(String(stream), names) || ' Add it to "output".'
    throw new WatershedError(`Module "${opened.name}" has no output "${stream}".${hint}`)
  }

  announce(record: unknown): void {
    if (!this.open || !this.mayEmit || this.surroundings.outbox.outputs.length === 0) this.refuseEmit()
    else if (this.held) this.held.push({ output: undefined, record: storedCopyOf(record) })
    else this.surroundings.outbox.announce(record)
  }

  ask(wish: 'clears' | 'terminates'): void {
    this.refuseIfOver()
    this.asks = true
    this[wish] = true
  }

  private emitChecked(output: Output, given: unknown): void {
    const { stream, schema } = output
    // A slow schema reads the record later, when the caller may have changed it.
    const record = schema ? applySchema(stream, schema, output.slowSchema ? storedCopyOf(given) : given) : given
    if (schema && record instanceof Promise) {
      record.catch(() => {})
      this.held ??= []
      if (output.slowSchema) this.held.push({ output, record })
      else {
        output.slowSchema = true
        this.emitChecked(output, given)
      }
    } else if (this.held) this.held.push({ output, record: storedCopyOf(record) })
    else this.surroundings.outbox.add(output, record)
  }

  private refuseIfOver(): void {
    if (this.open) return
    const { name } = this.surroundings.opened
    throw new WatershedError(`Module "${name}" used ctx after its call had ended. Await all work that uses ctx.`)
  }

  private refuseEmit(): never {
    this.refuseIfOver()
    const { outbox, opened } = this.surroundings
    const module = `Module "${opened.name}"`
    if (outbox.outputs.length === 0) throw new WatershedError(`${module} emits, but has no "output". Name one.`)
    if (this.mayEmit) throw new WatershedError(`${module} has several outputs. Use emitTo(stream, record).`)
    throw new WatershedError(
      `${module} emits for a broadcast record, which may only change broadcastState where a module has other inputs.`,
    )
  }
}
