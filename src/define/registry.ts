import type { JoinDefinition } from './join.js'
import type { ModuleDefinition } from './module.js'
import type { SinkDefinition } from './sink.js'
import type { SourceDefinition } from './source.js'
import type { Stream } from './types.js'
import type { WindowDefinition } from './window.js'

/** What has instances that take records one by one. */
export type Processor = ModuleDefinition | WindowDefinition | JoinDefinition
export type Runnable = Processor | SourceDefinition | SinkDefinition
export type Definition = Runnable | Stream

// A global symbol, so that definitions from a package with its own copy of the engine are recognised too.
const CHECKED = Symbol.for('watershed.definition')

/** Marks a definition as checked, which tells it from the other exports of a file. */
export function register<D extends Definition>(definition: D): D {
  return Object.freeze(Object.defineProperty(definition, CHECKED, { value: true }))
}

export function isDefinition(value: unknown): value is Definition {
  return typeof value === 'object' && value !== null && CHECKED in value
}
