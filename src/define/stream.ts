import type { StandardSchemaV1 } from '@standard-schema/spec'
import type { LooseRecord } from '../records/record.js'
import { checkOptions } from './check.js'
import { register } from './registry.js'
import type { Stream, StreamRef } from './types.js'

export interface StreamOptions<Read, Written> {
  name: string
  /** Any Standard Schema. It runs once, on write, and its output is stored. */
  schema?: StandardSchemaV1<Written, Read>
}

export function defineStream<Read = LooseRecord, Written = Read>(
  options: StreamOptions<Read, Written>,
): Stream<Read, Written> {
  checkOptions('Stream', options, {
    schema: {
      expected: 'a Standard Schema, such as one from Zod, Valibot or ArkType',
      accepts: (value) => typeof (value as StandardSchemaV1 | null)?.['~standard']?.validate === 'function',
    },
  })
  return register({ ...options, kind: 'stream' } as Stream) as Stream<Read, Written>
}

export function nameOf(stream: StreamRef): string {
  return typeof stream === 'string' ? stream : stream.name
}
