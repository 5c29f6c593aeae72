import type { Context } from '../../define/module.js'
import { nameOf } from '../../define/stream.js'
import type { Args, Log, Meta, RecordOf, StreamRef } from '../../define/types.js'
import { deepCopy } from '../../records/copy.js'
import { stringify } from '../../records/text.js'
import type { Call } from './call.js'

/** The `ctx` that user code gets: a view of a call. Its functions are bound, so it can be destructured. */
export class CallContext implements Context {
  readonly #call: Call

  constructor(call: Call) {
    this.#call = call
  }

  readonly emit = (record: unknown): void => this.#call.emit(record)
  readonly emitTo = (stream: StreamRef, record: unknown): void =>
    this.#call.emit(record, this.#call.outputNamed(nameOf(stream)))
  readonly announce = (record: unknown): void => this.#call.announce(record)
  readonly clearState = (): void => this.#call.ask('clears')
  readonly terminate = (): void => this.#call.ask('terminates')
  readonly isFrom = <S extends StreamRef>(stream: S, _record: unknown): _record is RecordOf<S> =>
    this.#call.delivery?.input.spec.stream === nameOf(stream)

  get state(): object {
    return this.#call.cell?.state as object
  }

  get broadcastState(): object {
    return this.#call.surroundings.table.broadcast.state as object
  }

  get key(): unknown {
    const key = this.#call.cell?.key
    return typeof key === 'object' ? deepCopy(key) : key
  }

  get meta(): Meta {
    return this.#call.delivery?.metaOf(this.#call.row) as Meta
  }

  get id(): string {
    const { delivery, row, cell, shared, number, origin, surroundings } = this.#call
    const everyInstance = delivery ? shared : cell === undefined
    const subject = delivery ? delivery.idOf(row) : `${origin.kind}-${number}/${stringify(cell?.key ?? null)}`
    return `${surroundings.idPrefix}/${subject}${everyInstance ? `/${this.rank}` : ''}`
  }

  get resources(): unknown {
    return this.#call.surroundings.resources
  }

  get args(): Args {
    return this.#call.surroundings.opened.args
  }

  get name(): string {
    return this.#call.surroundings.opened.name
  }

  get rank(): number {
    return this.#call.surroundings.opened.rank
  }

  get instances(): number {
    return this.#call.surroundings.opened.instances
  }

  get log(): Log {
    return this.#call.surroundings.opened.log
  }
}
