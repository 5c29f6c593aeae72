import type { KeyState, ModuleStatus, RecordWithMeta, RedriveResult } from '../client/types.js'
import type { Runnable } from '../define/registry.js'
import type { Args, Duration, RecordOf, StreamRef, WrittenTo } from '../define/types.js'
import type { LooseRecord } from '../records/record.js'
import type { Definitions } from './wiring.js'

/** A module's name, or its definition. */
export type ModuleRef = string | Runnable

/**
 * Modules that run in the test's thread. A call resolves when all that it causes without the clock moving has been
 * committed. It rejects if a module fails or halts meanwhile, and the test may then go on.
 */
export interface TestRun {
  /** The test's clock, in epoch milliseconds. */
  readonly now: number

  write<S extends StreamRef>(stream: S, records: Iterable<WrittenTo<S>> | AsyncIterable<WrittenTo<S>>): Promise<void>
  /** Moves the clock, through all the timers, retries and idleness on the way. */
  advance(duration: Duration): Promise<void>
  /** Moves the clock until every record so far is processed, as retries, rate limits and batches may need. */
  catchUp(): Promise<void>
  /** Catches up and ends one stream. With none, waits for the sources to end, and ends all other input. */
  end(stream?: StreamRef): Promise<void>
  /** Waits in real time, for what a source that is not `finite` gets from outside. */
  until(condition: () => boolean | Promise<boolean>): Promise<void>

  /** Kills the host and starts another, which has only what was committed. */
  crash(): Promise<void>
  /** Plans a crash for when the module has next processed records and has yet to commit, so it gets them again. */
  crashBeforeCommit(module: ModuleRef): Promise<void>
  scale(module: ModuleRef, instances: number): Promise<void>
  /** Adds modules, or upgrades them in place. */
  add(definitions: Definitions, options?: { args?: Args }): Promise<void>
  redrive(module: ModuleRef): Promise<RedriveResult>

  /** All of a stream so far. */
  read<S extends StreamRef>(stream: S): Promise<RecordOf<S>[]>
  read<S extends StreamRef>(stream: S, options: { meta: true }): Promise<RecordWithMeta<RecordOf<S>>[]>
  dead(module: ModuleRef): Promise<LooseRecord[]>
  late(module: ModuleRef): Promise<LooseRecord[]>
  state(module: ModuleRef): Promise<KeyState[]>
  state(module: ModuleRef, key: unknown): Promise<LooseRecord | undefined>
  modules(): Promise<ModuleStatus[]>

  /** Stops the modules, which calls their `close`. The engine itself holds no handle between calls. */
  close(): Promise<void>
}
