import { randomUUID } from 'node:crypto'
import { deadStreamOf, type InputSpec, type ModuleSpec } from '../model/catalog.js'
import { UsageError } from '../model/errors.js'
import { BatchBuilder } from '../records/batch/builder.js'
import type { Origin } from '../records/batch/format.js'
import type { LooseRecord } from '../records/record.js'
import { DEAD_RULES } from '../records/value.js'
import type { Store, View } from '../store/store.js'
import { headOf } from '../store/view.js'
import { Scan } from './scan.js'
import { type Session, specOf } from './session.js'
import { startPlace } from './start-place.js'
import type { RedriveResult } from './types.js'

/**
 * Gives a module its dead letters again. Each input gets a second one, on a stream of its own, to which the records
 * are copied with their first offsets and times. Each part is keyed by where it starts, so none is copied twice.
 */
export async function redrive(session: Session, module: string): Promise<RedriveResult> {
  const { store } = session
  await session.change(async (view) => {
    const spec = specOf(view, module)
    if (spec.kind === 'source') {
      throw new UsageError(
        `"${module}" is a source: its dead letters never were records. Mend them, and add them with "watershed write".`,
      )
    }
    const missing = spec.inputs.filter(
      ({ id, redrives }) => !redrives && !spec.inputs.some((each) => each.redrives === id),
    )
    if (missing.length === 0 || headOf(view, deadStreamOf(module)).offset === 0) return undefined
    const added = await Promise.all(missing.map((input) => redriveInput(store, view, spec, input)))
    return { modules: [{ ...spec, inputs: [...spec.inputs, ...added] }] }
  })

  const view = await session.view()
  const spec = specOf(view, module)
  const dead = headOf(view, deadStreamOf(module))
  const inputs = spec.inputs.filter((input) => input.redrives)
  const result = { redriven: 0, skipped: 0 }
  // Each instance wrote its own letter for a broadcast record.
  const broadcast = new Set<string>()
  const start = Math.max(spec.redriven ?? 0, dead.firstOffset)
  for await (const { entry, batch, rows } of inputs.length > 0 ? new Scan(store, dead.stream, start).upTo(dead) : []) {
    const read = batch.records()
    const letters = rows.map((row) => ({ letter: read(row) as LooseRecord, time: batch.times?.[row] ?? Number.NaN }))
    result.skipped += letters.length
    for (const { stream, redrives, policy } of inputs) {
      const builder = new BatchBuilder(DEAD_RULES)
      const origin: Origin = { kind: 'record', stream: spec.inputs.find(({ id }) => id === redrives)!.stream }
      for (const { letter, time } of letters) {
        if (letter.hook !== undefined || (letter.input ?? `${letter.stream}#1`) !== redrives) continue
        result.skipped--
        if (broadcast.has(`${stream} ${letter.offset}`)) continue
        if (policy === 'broadcast') broadcast.add(`${stream} ${letter.offset}`)
        builder.runs.start(builder.rows, origin, letter.offset, time, false)
        builder.add(letter.record)
      }
      if (builder.rows === 0) continue
      const batches = [{ count: builder.rows, batch: builder.seal({ ...batch.stamp, enteredAt: view.now }) }]
      const written = await store.write({
        writer: randomUUID(),
        stream,
        batches,
        idempotencyKey: `${spec.generation}/${entry.offset}`,
      })
      if (!written.repeated) result.redriven += builder.rows
    }
  }
  const after = await session.view()
  for (const { stream } of inputs) await store.end(stream, headOf(after, stream).seq)
  await session.change(async (latest) => {
    const now = specOf(latest, module)
    return now.generation === spec.generation
      ? { modules: [{ ...now, redriven: Math.max(dead.offset, now.redriven ?? 0) }] }
      : undefined
  })
  return result
}

async function redriveInput(store: Store, view: View, spec: ModuleSpec, input: InputSpec): Promise<InputSpec> {
  const taken = spec.inputs.map(({ stream }) => stream)
  let number = spec.inputs.indexOf(input) + 1
  const nameOf = (): string => `${spec.name}.redrive${number === 1 ? '' : `-${number}`}`
  while (taken.includes(nameOf())) number += spec.inputs.length
  const stream = nameOf()
  const { startAt: _, ...options } = input
  return {
    ...options,
    id: `${stream}#1`,
    stream,
    feedback: false,
    redrives: input.id,
    ...(await startPlace(store, view, stream, 'now')),
  }
}
