import { UsageError } from '../model/errors.js'
import { limits } from '../model/limits.js'
import type { LooseRecord } from '../records/record.js'
import { checkOptions, either, instanceCount, is, listOf, required, streamRef, wholeNumber } from './check.js'
import { checkInputs, inputs, listInputs } from './input.js'
import { register } from './registry.js'
import type {
  Args,
  CheckedInput,
  Input,
  InputOptions,
  InputRecord,
  Log,
  MaybePromise,
  Meta,
  OpenContext,
  RecordOf,
  StreamRef,
  WrittenTo,
} from './types.js'

type Outputs = StreamRef | readonly StreamRef[] | undefined
type EachOutput<Out> = Out extends readonly (infer Each)[] ? Each : Out
type OutputName<Out> = EachOutput<Out> extends string ? EachOutput<Out> : string

/** What a module's code can see and do. It may be destructured, and holds only until the call ends. */
export interface Context<Out = Outputs, State = unknown, BroadcastState = unknown, Resources = unknown> {
  /** Writes to the module's one output. The record is copied at once. */
  emit(record: WrittenTo<EachOutput<Out>>): void
  emitTo<S extends Exclude<EachOutput<Out>, undefined> | OutputName<Out>>(stream: S, record: WrittenTo<S>): void
  /** Reaches `onAnnounce` in every instance of every consumer of the module's outputs. */
  announce(record: LooseRecord): void
  /** This key's state. Change it in place. */
  readonly state: State
  /** This instance's state. Only broadcast records and announcements may change it. */
  readonly broadcastState: BroadcastState
  /** Forgets this key's state when the call ends. */
  clearState(): void
  // biome-ignore lint/suspicious/noExplicitAny: a key's type depends on which input the record came by
  readonly key: any
  readonly args: Args
  readonly resources: Resources
  readonly name: string
  readonly rank: number
  readonly instances: number
  isFrom<S extends StreamRef>(stream: S, record: unknown): record is RecordOf<S>
  /** Of the record or announcement being processed. */
  readonly meta: Meta
  /** The same each time this record is processed: an idempotency key. */
  readonly id: string
  readonly log: Log
  /** Ends the module, in all its instances, once this call has committed. */
  terminate(): void
}

export interface ModuleOptions<In, Out, State, BroadcastState, Resources> {
  name: string
  input: In & CheckedInput<In>
  output?: Out
  instances?: number
  /** Default arguments, which `--arg name=value` overrides. */
  args?: Args
  /** The first state of a key. With no key there is one state, and one instance. */
  state?: () => State
  broadcastState?: () => BroadcastState
  /** Async calls in flight in one instance; never two for one key. */
  concurrency?: number
  /** Runs once in each instance. What it returns is `ctx.resources`. */
  open?(context: OpenContext): MaybePromise<Resources>
  close?(context: { resources: Resources }): MaybePromise<void>
  process(record: InputRecord<In>, context: Context<Out, State, BroadcastState, Resources>): unknown
  /** Runs in every instance for each announcement on an input, in stream order. */
  onAnnounce?(record: LooseRecord, context: Context<Out, State, BroadcastState, Resources>): unknown
  /** Runs once for each key when all inputs have ended; with no keys, once in each instance. */
  onEnd?(context: Omit<Context<Out, State, BroadcastState, Resources>, 'meta'>): unknown
}

export interface ModuleDefinition extends ModuleOptions<Input | readonly Input[], Outputs, object, object, unknown> {
  readonly kind: 'module'
}

export function defineModule<
  const In extends Input | readonly Input[],
  const Out extends Outputs = undefined,
  State extends object | undefined = undefined,
  BroadcastState extends object | undefined = undefined,
  Resources = undefined,
>(options: ModuleOptions<In, Out, State, BroadcastState, Resources>): ModuleDefinition {
  const firstState = { ...is.function, expected: 'a function that makes the first state, such as () => ({ count: 0 })' }
  const owner = checkOptions('Module', options, {
    input: required(inputs),
    output: either(streamRef, listOf(streamRef)),
    instances: instanceCount,
    args: is.object,
    state: firstState,
    broadcastState: firstState,
    concurrency: wholeNumber(1, limits.concurrencyMax),
    open: is.function,
    close: is.function,
    process: required(is.function),
    onAnnounce: is.function,
    onEnd: is.function,
  })
  const definition = { ...(options as unknown as ModuleDefinition), kind: 'module' as const }
  checkState(owner, definition, checkInputs(owner, options.input))
  return register(definition)
}

export function hasSingleState(definition: ModuleDefinition): boolean {
  return definition.state !== undefined && listInputs(definition.input).every((input) => input.key === undefined)
}

function checkState(owner: string, definition: ModuleDefinition, list: InputOptions[]): void {
  if (hasSingleState(definition)) {
    if ((definition.instances ?? 1) === 1) return
    throw new UsageError(`${owner} has state but no key, so it can have only one instance. Give its input a "key".`)
  }
  if (definition.state && list.some((input) => input.key === undefined && !input.broadcast)) {
    throw new UsageError(`${owner} has keyed state, so each of its inputs needs a "key" or "broadcast: true".`)
  }
}
