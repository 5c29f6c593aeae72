// Every worker imports this file, so the driver and the rest load only when they are used.
import { checkOptions, either, is, oneOf, required } from '../define/check.js'
import { defineSink, type SinkDefinition } from '../define/sink.js'
import { defineSource, type SourceDefinition } from '../define/source.js'
import type { Filter, Input } from '../define/types.js'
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

export interface CollectionOptions {
  collection: FromArgs<string>
  /** By default, the one in the URL. */
  database?: FromArgs<string>
  /** The only ones to write or read. */
  fields?: readonly string[]
  /** Records hold the types that only MongoDB has in Extended JSON, such as `{ $oid: '…' }`. */
  extendedJson?: boolean
}

export interface MongodbSinkOptions<In = Input | readonly Input[]> extends DatabaseSinkOptions<In>, CollectionOptions {}

export interface MongodbSourceOptions extends DatabaseSourceOptions, CollectionOptions {
  /** A query that the server applies to the documents. */
  filter?: FromArgs<Filter>
  /**
   * What becomes a record: by default `'documents'`, the whole document after each insert or update; `'inserts'`, only
   * new documents; or `'events'`, an `{ operation, _id, … }` for each change, deletes too.
   */
  changes?: 'documents' | 'inserts' | 'events'
}

const collectionRules = {
  collection: required(nameFromArgs),
  database: nameFromArgs,
  fields: names,
  extendedJson: is.boolean,
}

/** Inserts or upserts records into a collection, each with its effect once. */
export function mongodbSink<const In extends Input | readonly Input[]>(
  options: MongodbSinkOptions<In>,
): SinkDefinition {
  const owner = checkOptions('Sink', options, { ...sinkRules, ...collectionRules })
  return defineSink<In, DatabaseWriter>({
    ...passedOn(options),
    input: options.input,
    check: async ({ args }) => (await import('./mongodb/sink.js')).checkSink(owner, options, args),
    open: async (context) => (await import('./mongodb/sink.js')).openSink(owner, options, context),
    write: (records, context) => context.resources.write(records as AnyRecord[], context),
    close: ({ resources }) => resources.close(),
  })
}

/** Reads a collection, and then follows its changes. */
export function mongodbSource(options: MongodbSourceOptions): SourceDefinition {
  const owner = checkOptions('Source', options, {
    ...sourceRules,
    ...collectionRules,
    filter: either(is.object, is.function),
    changes: oneOf('documents', 'inserts', 'events'),
  })
  const { output, time, lateness, idle, follow = true } = options
  return defineSource({
    ...passedOn(options),
    output,
    time,
    lateness,
    idle,
    finite: !follow,
    check: async ({ args }) => (await import('./mongodb/source.js')).checkSource(owner, options, args),
    async *read(context) {
      yield* (await import('./mongodb/source.js')).readSource(owner, options, context)
    },
  })
}
