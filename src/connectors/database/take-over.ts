import { randomUUID } from 'node:crypto'
import type { SinkOpenContext } from '../../define/sink.js'
import { WatershedError } from '../../model/errors.js'
import { type Mark, merged } from './ahead.js'
import type { Entry, Target } from './ledger.js'

export interface Checkpoint {
  /** Of the sink's entry in the ledger. */
  id: string
  generation: number
  /** Committed before the next transaction begins, so the entry's count is this or one more. */
  writes: number
  ahead: Mark[]
}

type Context = SinkOpenContext<Checkpoint>

export function outOfStep({ name }: Context, target: Target, id: string, fact: string): WatershedError {
  return new WatershedError(
    `Sink "${name}" is out of step with ${target.title}: ${fact}. To write on from where the store stands, delete ` +
      `the entry "${id}" from ${target.ledger.title}. To write its input anew, run "watershed reset ${name}".`,
  )
}

export function restored(context: Context, target: Target, id: string): WatershedError {
  const fact = 'that holds writes which this store does not know, as after the store was restored or copied'
  return outOfStep(context, target, id, fact)
}

/** The checkpoint to go on from. The first one of a generation is made here. */
export async function startingPoint(context: Context, target: Target): Promise<Checkpoint> {
  const { name, generation, checkpoint, discarded, log } = context
  const others = (await target.ledger.namesakes(name)).filter(({ writes }) => writes > 0)
  const again = `What is there stays, and records that are read again are ${target.keyed ? 'applied' : 'inserted'} again.`
  if (checkpoint?.generation === generation && checkpoint.id) {
    if (others.some((other) => other.generation > generation)) {
      log.warn(
        `A later sink of this name, from another store or from before a restore, wrote ${target.title}. ${again}`,
      )
    }
    return checkpoint
  }
  const forgotten = others.find((other) => other.generation === generation)
  if (forgotten) throw restored(context, target, forgotten.id)
  if (others.length > 0 && checkpoint === undefined && !(await target.isEmpty())) {
    if (discarded !== undefined && !target.keyed) {
      throw new WatershedError(
        `Sink "${name}" was reset with its outputs, but cannot tell its old results in ${target.title} from other ` +
          `data. Empty that, or keep them with "watershed reset ${name} --outputs keep".`,
      )
    }
    log.warn(`A sink of this name, from before a reset or from another store, wrote ${target.title}. ${again}`)
  }
  return { id: `${name}/${randomUUID()}`, generation, writes: 0, ahead: [] }
}

/**
 * Makes this instance the entry's holder, and declares any transaction that the store has missed. Gives the holder.
 * `declare` fails for a superseded instance, and comes between reading the entry and swapping it, so none can displace
 * its successor. Comparing epochs would not do: they fall when a store is restored.
 */
export async function takeOver(context: Context, target: Target, known: Checkpoint): Promise<string> {
  const { ledger } = target
  for (let checkpoint = known; ; ) {
    let entry = await ledger.read(checkpoint.id)
    if (entry === undefined) {
      checkpoint = { ...checkpoint, ahead: [] }
      await context.declare(checkpoint)
      entry = await enter(context, target, checkpoint)
    }
    const lead = entry.writes - checkpoint.writes
    if (lead === 1) {
      checkpoint = { ...checkpoint, writes: entry.writes, ahead: merged(checkpoint.ahead, JSON.parse(entry.last)) }
    }
    await context.declare(checkpoint)
    if (lead > 1) throw restored(context, target, entry.id)
    if (lead < 0) {
      throw outOfStep(context, target, entry.id, 'that has lost writes, as after the database was restored')
    }
    await ledger.evict([entry.holder])
    const holder = ledger.newHolder()
    if (await ledger.swap({ from: entry, to: { ...entry, holder } })) return holder
  }
}

async function enter({ name, log }: Context, target: Target, { id, generation, writes }: Checkpoint): Promise<Entry> {
  const { ledger } = target
  if (writes > 0) {
    log.warn(`It has no entry in ${ledger.title}, and writes ${target.title} from where the store stands.`)
  }
  // This shuts out an instance from before a reset or a removal. One of another store just takes its entry again.
  await ledger.evict((await ledger.namesakes(name)).map(({ holder }) => holder))
  await ledger.revoke(name, randomUUID())
  const entry = { id, sink: name, generation, holder: randomUUID(), writes, last: '[]' }
  await ledger.create(entry)
  return entry
}
