import { checkOptions, is, required } from './check.js'
import { checkInputs, inputs } from './input.js'
import { type Needs, needsRules } from './needs.js'
import { register } from './registry.js'
import type { Args, CheckedInput, Input, InputRecord, MaybePromise, Meta, OpenContext, Setting } from './types.js'

export interface Checkpoints<Checkpoint> {
  /** The last committed checkpoint; undefined at first. */
  checkpoint: Checkpoint | undefined
  /** After a reset of outputs, until there is a new checkpoint: the old one, whose writes the sink should remove. */
  discarded: Checkpoint | undefined
}

export interface SinkOpenContext<Checkpoint> extends OpenContext, Checkpoints<Checkpoint> {
  /** Differs after each reset, and after the sink is removed and added again. */
  generation: number
  /**
   * Commits a checkpoint without moving on in the input, and resolves once it is durable.
   * It lets a sink declare a write before making it, and so recognise a half-made one after a crash.
   */
  declare(checkpoint: Checkpoint): Promise<void>
}

/** Where a record stands in a sink's inputs. Each input is offered in the order of its offsets. */
export interface InputPosition {
  /** Redriven records come by an input of their own. */
  input: string
  offset: number
  /** Epoch milliseconds. It differs if another record has the offset after the store was restored. */
  storedAt: number
}

export interface SinkWriteContext<Checkpoint, Resources> extends SinkOpenContext<Checkpoint> {
  resources: Resources
  /** A text for `records[index]` that is the same each time the record is offered: an idempotency key. */
  idOf(index: number): string
  metaOf(index: number): Meta
  positionOf(index: number): InputPosition
  /** Makes `records[index]` a dead letter. The sink must not write it. */
  reject(index: number, error: unknown): void
}

export interface SinkOptions<In, Checkpoint, Resources> extends Needs {
  name: string
  input: In & CheckedInput<In>
  args?: Args
  /** The file that it writes. In a cluster it runs on a machine that has its folder, and stays there. */
  file?(args: Args): string
  /**
   * Runs before the sink is added, in place of a trial `open`, and refuses it by throwing.
   * It gets the committed checkpoint, if the sink has one, and must change nothing.
   */
  check?(context: Setting & Checkpoints<Checkpoint>): MaybePromise<void>
  /** Undoes whatever was written after `checkpoint`. What it returns is `resources`. */
  open?(context: SinkOpenContext<Checkpoint>): MaybePromise<Resources>
  /**
   * For a sink that encodes into a buffer of its own: gets each record as it is read, and `write` then gets none.
   * So the records are never held together, which is quicker. If it throws, the record is a dead letter.
   */
  buffer?(record: InputRecord<In>, resources: Resources): void
  /** Writes durably, then returns the next checkpoint. If it throws, the sink is opened again from the last one. */
  write(
    records: InputRecord<In>[],
    context: SinkWriteContext<Checkpoint, Resources>,
    // biome-ignore lint/suspicious/noConfusingVoidType: a sink with no checkpoint returns nothing
  ): MaybePromise<Checkpoint | void>
  close?(context: { resources: Resources }): MaybePromise<void>
}

export interface SinkDefinition extends SinkOptions<Input | readonly Input[], unknown, unknown> {
  readonly kind: 'sink'
}

// biome-ignore lint/suspicious/noExplicitAny: a checkpoint is read before it is returned, so it cannot be inferred
export function defineSink<const In extends Input | readonly Input[], Resources = undefined, Checkpoint = any>(
  options: SinkOptions<In, Checkpoint, Resources>,
): SinkDefinition {
  const owner = checkOptions('Sink', options, {
    input: required(inputs),
    args: is.object,
    file: is.syncHook,
    ...needsRules,
    check: is.function,
    open: is.function,
    buffer: is.syncHook,
    write: required(is.hook),
    close: is.function,
  })
  checkInputs(owner, options.input)
  return register({ ...(options as unknown as SinkDefinition), kind: 'sink' })
}
