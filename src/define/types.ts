import type { StandardSchemaV1 } from '@standard-schema/spec'
import type { LooseRecord } from '../records/record.js'
import type { TimeOptions } from './event-time.js'

export type Args = LooseRecord
export type Duration = string | number
export type MaybePromise<T> = T | Promise<T>

/** A MongoDB query. */
export type Filter = LooseRecord

/** `'beginning'`, `'now'`, a date, or an age such as `'2h'`; by the time a record was stored. */
export type From = 'beginning' | 'now' | Date | Duration

/** `'forever'`, an age, a size, or `'until-read'`. What a module has not read is always kept. */
export type Retain = 'forever' | 'until-read' | Duration | { bytes: number }

/** `Read` is what consumers get; `Written` is what producers give, which a schema may transform. */
export interface Stream<Read = LooseRecord, Written = Read> extends Readonly<TimeOptions<never>> {
  readonly kind: 'stream'
  readonly name: string
  readonly schema?: StandardSchemaV1<Written, Read>
  readonly retain?: Retain
  readonly maxLag?: number
}

// biome-ignore lint/suspicious/noExplicitAny: stands for a stream of any record type
export type StreamRef = string | Stream<any, any>

export type RecordOf<S> = S extends Stream<infer Read, infer _Written> ? Read : LooseRecord
export type WrittenTo<S> = S extends Stream<infer _Read, infer Written> ? Written : LooseRecord

/** Writes to standard error, after the module's name. */
export interface Log {
  (...parts: unknown[]): void
  info(...parts: unknown[]): void
  warn(...parts: unknown[]): void
  error(...parts: unknown[]): void
}

/** What a definition knows of where it was added. */
export interface Setting {
  name: string
  args: Args
  /** The working folder of whoever added the module. Resolve relative paths against it. */
  directory: string
  log: Log
}

export interface OpenContext extends Setting {
  rank: number
  instances: number
  /** Aborted when the instance is asked to stop. */
  signal: AbortSignal
}

export interface Meta {
  stream: string
  offset: number
  /** Event time in epoch milliseconds, if the record has one. */
  time: number | undefined
  /** Epoch milliseconds. */
  storedAt: number
  /** The module that wrote the record, and the rank of its instance; null for a write from outside. */
  producer: string | null
  rank: number | null
}

/** A field's name, or a dotted path. Its first four segments are checked, which bounds the work for recursive types. */
export type Path<R> = [R] extends [never] ? string : PathIn<R, []>

type Leaf = string | number | bigint | boolean | null | undefined | Date | Uint8Array

type PathIn<Value, Above extends unknown[]> = unknown extends Value
  ? string
  : Value extends Leaf
    ? never
    : Above['length'] extends 4
      ? string
      : Value extends readonly (infer Item)[]
        ? Through<`${number}`, Item, Above>
        : { [Field in keyof Value & string]: Through<Field, Value[Field], Above> }[keyof Value & string]

type Through<Segment extends string, Value, Above extends unknown[]> =
  Segment | `${Segment}.${PathIn<Value, [...Above, Segment]>}`

export interface InputOptions<S extends StreamRef = StreamRef> {
  stream: S
  /** Equal keys go to one instance, in order. */
  key?: Path<RecordOf<S>> | readonly Path<RecordOf<S>>[] | ((record: RecordOf<S>) => unknown)
  /** Every instance gets every record. */
  broadcast?: boolean
  filter?: Filter
  from?: From
  /** The fields that the module needs; the rest are never decoded. */
  select?: readonly (keyof RecordOf<S> & string)[]
  /** This input closes a cycle. */
  feedback?: boolean
}

/** Leaves the other options to `CheckedInput`: a type for `key` here would hide the record's type from its function. */
export interface InputObject {
  stream: StreamRef
}

export type Input = StreamRef | InputObject

/** The records that an input, or a list of inputs, delivers. */
export type InputRecord<I> = I extends readonly (infer Each)[]
  ? InputRecord<Each>
  : I extends { stream: infer S; select: readonly (infer Field)[] }
    ? S extends string
      ? LooseRecord
      : Pick<RecordOf<S>, Field & keyof RecordOf<S>>
    : I extends { stream: infer S }
      ? RecordOf<S>
      : RecordOf<I>

/** Holds each input's `key` and `select` against its own stream's record type. */
export type CheckedInput<I> = Piecewise<I> & OwnOptions<I>

/** The same as `I`, but inferred field by field, so that `stream` is known before a `key` function is typed. */
type Piecewise<I> = { [Part in keyof I]: I[Part] | Fieldwise<I[Part]> }
type Fieldwise<I> = { [Field in keyof I]: I[Field] }

type OwnOptions<I> = I extends readonly unknown[]
  ? { [Index in keyof I]: OwnOptions<I[Index]> }
  : I extends { stream: infer S extends StreamRef }
    ? InputOptions<S>
    : unknown
