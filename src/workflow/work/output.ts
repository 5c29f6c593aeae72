import { limits } from '../../model/limits.js'
import { BatchBuilder } from '../../records/batch/builder.js'
import type { Origin } from '../../records/batch/format.js'
import { Batch } from '../../records/batch/reader.js'
import { isPlainObject } from '../../records/record.js'
import type { TaskLine } from './line.js'
import { noteFields } from './survey.js'

/** One replica's part of a collection. */
export class Output {
  readonly fields: Set<string>
  private builder = new BatchBuilder()
  private readonly origin: Origin

  constructor(
    private readonly stream: string,
    private readonly line: TaskLine,
    private readonly asked: readonly string[],
    /** These two as of the last checkpoint. */
    public written: number,
    fields: readonly string[],
  ) {
    this.fields = new Set(fields)
    this.origin = { kind: 'source', source: line.producer }
  }

  add(object: unknown): void {
    const { builder } = this
    if (builder.rows === 0) builder.runs.start(0, this.origin, 0, Number.NaN, false)
    // The fields of an object with a selection are slow to list.
    builder.add(isPlainObject(object) && Object.getPrototypeOf(object) !== Object.prototype ? { ...object } : object)
    if (builder.bytes < limits.taskBatchBytesMax && !builder.full) return
    this.cut()
    this.line.heed()
  }

  /** Adds what it holds to the step. */
  cut(): void {
    const { builder, line } = this
    if (builder.rows === 0) return
    const bytes = builder.seal({ producer: line.producer, rank: line.rank, enteredAt: Date.now() })
    noteFields(this.fields, new Batch(bytes), this.asked)
    this.written += builder.rows
    line.append(this.stream, builder.rows, bytes)
    this.builder = builder.next()
  }
}
