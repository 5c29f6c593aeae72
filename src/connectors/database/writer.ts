import type { InputPosition, SinkOpenContext, SinkWriteContext } from '../../define/sink.js'
import { ValueError } from '../../model/errors.js'
import type { AnyRecord } from '../../records/record.js'
import type { Address } from './address.js'
import { marksOf, merged, passed, unwritten } from './ahead.js'
import type { Target } from './ledger.js'
import { Patience } from './patience.js'
import { type Checkpoint, restored, startingPoint, takeOver } from './take-over.js'

export interface Destination {
  address: Address
  /** Whether trying again may help. */
  passes(error: unknown): boolean
  connect(): Promise<Target>
}

/** Gives each record its effect once. After any fault it connects anew, and the ledger says what was committed. */
export class DatabaseWriter {
  private readonly patience: Patience
  private readonly context: SinkOpenContext<Checkpoint>
  private target: Target | undefined
  private holder: string | undefined
  private checkpoint: Checkpoint | undefined

  private constructor(
    private readonly destination: Destination,
    context: SinkOpenContext<Checkpoint>,
  ) {
    this.patience = new Patience(destination.address, destination.passes, context)
    this.context = {
      ...context,
      declare: async (checkpoint) => {
        await context.declare(checkpoint)
        this.checkpoint = checkpoint
      },
    }
  }

  static async open(destination: Destination, context: SinkOpenContext<Checkpoint>): Promise<DatabaseWriter> {
    const writer = new DatabaseWriter(destination, context)
    await writer.asHolder(async () => true)
    return writer
  }

  async write(records: AnyRecord[], context: SinkWriteContext<Checkpoint, unknown>): Promise<Checkpoint> {
    const positions = records.map((_, index) => context.positionOf(index))
    await this.asHolder((target) => this.writeSome(target, records, positions))
    const { refusals, ahead } = passed(positions, this.checkpoint!.ahead)
    for (const [index, reason] of refusals) context.reject(index, new ValueError(reason))
    this.checkpoint = { ...this.checkpoint!, ahead }
    return this.checkpoint
  }

  async close(): Promise<void> {
    const { target } = this
    this.target = this.holder = undefined
    await target?.close()
  }

  /** Repeats `work` until it says that it is done. */
  private async asHolder(work: (target: Target) => Promise<boolean>): Promise<void> {
    for (let done = false; !done; ) {
      try {
        this.target ??= await this.destination.connect()
        if (this.holder === undefined) {
          const known = this.checkpoint ?? (await startingPoint(this.context, this.target))
          this.holder = await takeOver(this.context, this.target, known)
        }
        done = await work(this.target)
        this.patience.succeeded()
      } catch (error) {
        await this.close()
        await this.patience.after(error)
      }
    }
  }

  /** One transaction. True if no record is left. */
  private async writeSome(target: Target, records: AnyRecord[], positions: InputPosition[]): Promise<boolean> {
    const holder = this.holder!
    const before = this.checkpoint!
    const indexes = unwritten(positions, before.ahead)
    if (indexes === undefined) throw restored(this.context, target, before.id)
    if (indexes.length === 0) return true
    let after = before
    let done = false
    const held = await target.write(
      indexes.map((index) => records[index]!),
      (count, refusals) => {
        for (const [index, reason] of refusals) refusals.set(index, this.destination.address.withoutSecrets(reason))
        const marks = marksOf(
          indexes.slice(0, count).map((index) => positions[index]!),
          refusals,
        )
        after = { ...before, writes: before.writes + 1, ahead: merged(before.ahead, marks) }
        done = count === indexes.length
        return { from: { ...before, holder }, to: { holder, writes: after.writes, last: JSON.stringify(marks) } }
      },
    )
    if (!held) this.holder = undefined
    else if (done) this.checkpoint = after
    else await this.context.declare(after)
    return held && done
  }
}
