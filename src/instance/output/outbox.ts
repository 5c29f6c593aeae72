import type { StandardSchemaV1 } from '@standard-schema/spec'
import { deadStreamOf } from '../../model/catalog.js'
import { limits } from '../../model/limits.js'
import type { Append } from '../../model/step.js'
import { BatchBuilder } from '../../records/batch/builder.js'
import type { Origin } from '../../records/batch/format.js'
import type { AnyRecord } from '../../records/record.js'
import { DEAD_RULES, RECORD_RULES, type ValueRules } from '../../records/value.js'
import { described, errorFor } from './dead-letter.js'

export class Output {
  builder: BatchBuilder
  /** The last call that wrote here, and how things stood before it did. */
  call = -1
  builderBefore: BatchBuilder
  rowsBefore = 0
  /** The schema has answered with a promise. */
  slowSchema = false

  constructor(
    readonly stream: string,
    readonly schema: StandardSchemaV1 | undefined,
    readonly rules: ValueRules,
  ) {
    this.builder = new BatchBuilder(rules)
    this.builderBefore = this.builder
  }
}

/** Gathers a step's output. What the current call wrote can be taken back. */
export class Outbox {
  readonly outputs: Output[]
  /** When the oldest input of this step entered the engine. */
  enteredAt = Number.POSITIVE_INFINITY
  private readonly dead: Output
  private readonly all: Output[]
  private appends: Append[] = []
  private sealedBytes = 0
  private heldBytes = 0

  private call = 0
  private appendsBefore = 0
  private origin: Origin = { kind: 'outside' }
  private number = 0
  private time = Number.NaN

  constructor(
    private readonly module: string,
    private readonly rank: number,
    outputs: { stream: string; schema: StandardSchemaV1 | undefined }[],
    private readonly stage: (bytes: Uint8Array) => number,
  ) {
    this.outputs = outputs.map(({ stream, schema }) => new Output(stream, schema, RECORD_RULES))
    this.dead = new Output(deadStreamOf(module), undefined, DEAD_RULES)
    this.all = [...this.outputs, this.dead]
  }

  get full(): boolean {
    let bytes = this.sealedBytes
    for (const { builder } of this.all) {
      if (builder.rows >= limits.stepRowsMax) return true
      bytes += builder.bytes
    }
    return bytes >= limits.stepBytesMax
  }

  /** Starts a call. What it writes has this origin and event time. */
  begin(origin: Origin, number: number, time: number): void {
    this.call++
    this.appendsBefore = this.appends.length
    this.origin = origin
    this.number = number
    this.time = time
  }

  /** Copies the record, or throws a `ValueError`. The schema is the caller's to apply. */
  add(output: Output, record: unknown): void {
    if (output.call !== this.call) this.enter(output)
    if (output.builder.full) this.cut(output)
    output.builder.add(record)
  }

  /** In every output, after what was written so far. */
  announce(record: unknown): void {
    const builder = new BatchBuilder()
    this.startRun(builder)
    builder.add(record)
    for (const output of this.outputs) {
      if (output.call !== this.call) this.enter(output)
      this.cut(output)
      this.append(output.stream, 'announcement', builder)
    }
  }

  /** Takes back what the call wrote, and writes why in its place. */
  fail(record: unknown, thrown: unknown, facts: AnyRecord): void {
    this.appends.length = this.appendsBefore
    for (const output of this.all) {
      if (output.call !== this.call) continue
      output.builder = output.builderBefore
      output.builder.truncate(output.rowsBefore)
    }
    this.call++
    const letter = { record: record ?? null, error: errorFor(thrown), ...facts }
    try {
      this.add(this.dead, letter)
    } catch {
      this.add(this.dead, described(letter))
    }
  }

  /** Ends the step. */
  take(): Append[] {
    for (const output of this.all) {
      if (output.builder.rows > 0) this.append(output.stream, 'records', output.builder)
    }
    const { appends } = this
    this.discard()
    return appends
  }

  discard(): void {
    for (const output of this.all) {
      output.builder = output.builder.next()
      output.builderBefore = output.builder
    }
    this.call++
    this.appends = []
    this.sealedBytes = 0
    this.heldBytes = 0
    this.enteredAt = Number.POSITIVE_INFINITY
  }

  private enter(output: Output): void {
    output.call = this.call
    output.builderBefore = output.builder
    output.rowsBefore = output.builder.rows
    this.startRun(output.builder)
  }

  private startRun(builder: BatchBuilder): void {
    builder.runs.start(builder.rows, this.origin, this.number, this.time, false)
  }

  private cut(output: Output): void {
    if (output.builder.rows > 0) this.append(output.stream, 'records', output.builder)
    output.builder = new BatchBuilder(output.rules)
    this.startRun(output.builder)
  }

  private append(stream: string, kind: Append['kind'], builder: BatchBuilder): void {
    const enteredAt = Math.min(this.enteredAt, Date.now())
    const batch = builder.seal({ producer: this.module, rank: this.rank, enteredAt })
    this.sealedBytes += batch.length
    const held = this.heldBytes + batch.length <= limits.stepHeldBytesMax
    if (held) this.heldBytes += batch.length
    this.appends.push({
      stream,
      kind,
      count: kind === 'records' ? builder.rows : 0,
      batch: held ? batch : this.stage(batch),
    })
  }
}
