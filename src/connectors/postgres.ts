// Every worker imports this file, so the driver and the rest load only when they are used.
import { checkOptions, either, is, required } from '../define/check.js'
import { defineSink, type SinkDefinition } from '../define/sink.js'
import { defineSource, type SourceDefinition } from '../define/source.js'
import { duration } from '../define/time.js'
import type { Duration, Input } from '../define/types.js'
import type { AnyRecord } from '../records/record.js'
import {
  type DatabaseSinkOptions,
  type DatabaseSourceOptions,
  type FromArgs,
  nameFromArgs,
  names,
  passedOn,
  sinkRules,
  sourceRules,
} from './database/options.js'
import type { DatabaseWriter } from './database/writer.js'

export interface TableOptions {
  /** Exactly as it is spelt in the database, without quotes. */
  table: FromArgs<string>
  /** By default, the first in the search path that has the table. */
  schema?: FromArgs<string>
  /** The only ones to write or read. */
  columns?: readonly string[]
}

export interface PostgresSinkOptions<In = Input | readonly Input[]> extends DatabaseSinkOptions<In>, TableOptions {}

export interface PostgresSourceOptions extends DatabaseSourceOptions, TableOptions {
  /** A number or timestamp column that rises as rows are written. By default, a primary key that has a sequence. */
  cursor?: string
  /** A condition in SQL, with `$1`, `$2`, … for `parameters`. */
  where?: string
  parameters?: FromArgs<readonly unknown[]>
  /** Columns to give as PostgreSQL prints them, such as a timestamp with its microseconds. */
  asText?: readonly string[]
  /** How often to look for new rows. By default 250 ms. */
  poll?: Duration
  /** How long before its transaction a cursor value may be made. By default 0 for a sequence, and otherwise 1 s. */
  delay?: Duration
}

const tableRules = { table: required(nameFromArgs), schema: nameFromArgs, columns: names }

/** Inserts or upserts records into a table, each with its effect once. */
export function postgresSink<const In extends Input | readonly Input[]>(
  options: PostgresSinkOptions<In>,
): SinkDefinition {
  const owner = checkOptions('Sink', options, { ...sinkRules, ...tableRules })
  return defineSink<In, DatabaseWriter>({
    ...passedOn(options),
    input: options.input,
    check: async ({ args }) => (await import('./postgres/sink.js')).checkSink(owner, options, args),
    open: async (context) => (await import('./postgres/sink.js')).openSink(owner, options, context),
    write: (records, context) => context.resources.write(records as AnyRecord[], context),
    close: ({ resources }) => resources.close(),
  })
}

/** Reads a table in the order of a rising column, and then follows it. */
export function postgresSource(options: PostgresSourceOptions): SourceDefinition {
  const owner = checkOptions('Source', options, {
    ...sourceRules,
    ...tableRules,
    cursor: is.text,
    where: is.text,
    parameters: either({ expected: 'a list of values', accepts: Array.isArray }, is.function),
    asText: names,
    poll: duration,
    delay: duration,
  })
  const { output, time, lateness, idle, follow = true } = options
  return defineSource({
    ...passedOn(options),
    output,
    time,
    lateness,
    idle,
    finite: !follow,
    check: async (setting) => (await import('./postgres/source.js')).checkSource(owner, options, setting),
    async *read(context) {
      yield* (await import('./postgres/source.js')).readSource(owner, options, context)
    },
  })
}
