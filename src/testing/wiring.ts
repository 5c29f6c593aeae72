import { inspect } from 'node:util'
import type { TimeOptions } from '../define/event-time.js'
import { inputsOf } from '../define/input.js'
import { type Definition, isDefinition, type Runnable } from '../define/registry.js'
import { defineStream, nameOf, type StreamOptions } from '../define/stream.js'
import type { Stream } from '../define/types.js'
import { hasOptions, outputsOf, streamsOf } from '../instance/load.js'
import { deadStreamOf, lateStreamOf } from '../model/catalog.js'
import { UsageError } from '../model/errors.js'
import type { LooseRecord } from '../records/record.js'

/** One definition, a list of them, or all that a file exports, as from `import * as job`. */
export type Definitions = Definition | readonly Definition[] | Readonly<Record<string, unknown>>

export function listOf(given: Definitions): Definition[] {
  const isList = isDefinition(given) || Array.isArray(given)
  const values: unknown[] = isList
    ? [given].flat(2)
    : Object.values(given ?? {})
        .flat()
        .filter(isDefinition)
  if (values.length > 0 && values.every(isDefinition)) return [...new Set(values)]
  const shown = inspect(values.find((value) => !isDefinition(value)) ?? given, { depth: 0 })
  throw new UsageError(`A test needs definitions, such as what defineModule returns, but was given ${shown}.`)
}

/** The streams that these read and none of them writes, and those that they write and none of them reads. */
export function endsOf(definitions: Definition[]): { inputs: string[]; outputs: string[] } {
  const modules = definitions.filter((definition): definition is Runnable => definition.kind !== 'stream')
  const inputs = modules.flatMap(inputsOf)
  const written = modules.flatMap(outputsOf).map(nameOf)
  const setAside = modules.flatMap(({ name }) => [deadStreamOf(name), lateStreamOf(name)])
  const read = new Set(inputs.map(({ stream }) => nameOf(stream)))
  const readForward = new Set(inputs.flatMap(({ stream, feedback }) => (feedback ? [] : nameOf(stream))))
  return {
    inputs: [...read].filter((stream) => !written.includes(stream) && !setAside.includes(stream)),
    outputs: [...new Set(written)].filter((stream) => !readForward.has(stream)),
  }
}

/**
 * The streams that `definitions` define, with event time given to each of `inputs` that has none. They lose `retain`,
 * since a test reads them afterwards, and `maxLag`, under which a write would wait for a clock that stands still.
 */
export function streamsFor(
  definitions: Definition[],
  inputs: string[],
  { time, lateness, idle }: TimeOptions<LooseRecord>,
): Stream[] {
  const defined = streamsOf(definitions).filter(hasOptions)
  const named = inputs.filter((name) => time !== undefined && !defined.some((stream) => stream.name === name))
  return [...defined, ...named.map((name) => defineStream({ name }))].map((stream) => {
    const { kind: _kind, retain: _retain, maxLag: _maxLag, ...options } = stream
    const takesTime = time !== undefined && inputs.includes(stream.name) && stream.time === undefined
    return defineStream({ ...options, ...(takesTime ? { time, lateness, idle } : {}) } as StreamOptions<
      LooseRecord,
      LooseRecord
    >)
  })
}
