import { deadStreamOf, type InputSpec, type ModuleSpec, shedStreamOf } from '../model/catalog.js'
import { limits } from '../model/limits.js'
import { BEGINNING, type Entry, type Position } from '../model/log.js'
import { BatchBuilder } from '../records/batch/builder.js'
import type { Origin } from '../records/batch/format.js'
import { Batch } from '../records/batch/reader.js'
import type { LooseRecord } from '../records/record.js'
import { DEAD_RULES } from '../records/value.js'
import type { Redrive, Store, View } from '../store/store.js'
import { headOf, runtimeOf } from '../store/view.js'

/** The offsets in a stream of dead letters or shed records that a module has yet to be given again. */
export function owedIn(view: View, module: string, stream: string): { from: number; to: number } {
  const { firstOffset, offset } = headOf(view, stream)
  const { redriven } = runtimeOf(view, module)!
  return { from: Math.max(firstOffset, stream === deadStreamOf(module) ? redriven.dead : redriven.shed), to: offset }
}

/** It has shed records that the manager has yet to bring back. */
export function awaitsShed(view: View, { name, shed }: ModuleSpec): boolean {
  if (shed?.manual !== false) return false
  const { from, to } = owedIn(view, name, shedStreamOf(name))
  return from < to
}

/** Each input gets a second one, on a stream of its own. Undefined if each has. */
export function withRedriveInputs(view: View, spec: ModuleSpec): ModuleSpec | undefined {
  const missing = spec.inputs.filter(
    ({ id, redrives }) => !redrives && !spec.inputs.some((each) => each.redrives === id),
  )
  return missing.length === 0
    ? undefined
    : { ...spec, inputs: [...spec.inputs, ...missing.map((input) => redriveInput(view, spec, input))] }
}

/** One that sheds has them from the start: adding them restarts it, which should not happen in the wake of a burst. */
export function readyToShed(view: View, spec: ModuleSpec): ModuleSpec {
  return (spec.shed && withRedriveInputs(view, spec)) || spec
}

function redriveInput(view: View, spec: ModuleSpec, input: InputSpec): InputSpec {
  const taken = spec.inputs.map(({ stream }) => stream)
  let number = spec.inputs.indexOf(input) + 1
  const nameOf = (): string => `${spec.name}.redrive${number === 1 ? '' : `-${number}`}`
  while (taken.includes(nameOf())) number += spec.inputs.length
  const stream = nameOf()
  const { seq, offset } = headOf(view, stream)
  const { startAt: _, ...options } = input
  // Until it brings something, it must hold back no watermark and no end.
  const start: Position = { ...BEGINNING, seq, offset, status: 'ended' }
  return { ...options, id: `${stream}#1`, stream, feedback: false, redrives: input.id, start }
}

export interface Piece {
  stream: string
  from: number
  /** It may stop sooner. */
  to: number
  /** Once it has come this far, the second inputs are ended, so that they hold back no watermark and no end. */
  endsAt: number
  /** Each instance wrote its own letter for a broadcast record. These have been seen. */
  broadcast: Set<string>
}

/**
 * Copies some records, with their first offsets and times, to a module's second inputs.
 * Undefined, with nothing done, if someone else has been there first.
 */
export async function redrivePiece(
  store: Store,
  view: View,
  spec: ModuleSpec,
  { stream, from, to, endsAt, broadcast }: Piece,
): Promise<{ to: number; redriven: number; skipped: number } | undefined> {
  const entries = await store.read(
    stream,
    await store.locate(stream, { offset: from }),
    to - from > 1000 ? limits.readBytesMax : 64 * 1024,
  )
  const letters = entries.flatMap((entry) => lettersIn(stream, entry, from, to))
  const inputs = spec.inputs.filter((input) => input.redrives)
  const seen = new Set<string>()
  const batches: Redrive['batches'] = []
  let skipped = letters.length
  for (const { stream: target, redrives, policy } of inputs) {
    const origin: Origin = { kind: 'record', stream: spec.inputs.find(({ id }) => id === redrives)!.stream }
    let builder = new BatchBuilder(DEAD_RULES)
    const seal = (): void => {
      batches.push({
        stream: target,
        count: builder.rows,
        batch: builder.seal({ producer: spec.name, rank: null, enteredAt: view.now }),
      })
      builder = new BatchBuilder(DEAD_RULES)
    }
    for (const { letter, time } of letters) {
      if (letter.hook !== undefined || (letter.input ?? `${letter.stream}#1`) !== redrives) continue
      skipped--
      const place = `${target} ${letter.offset}`
      if (broadcast.has(place) || seen.has(place)) continue
      if (policy === 'broadcast') seen.add(place)
      builder.runs.start(builder.rows, origin, letter.offset, time, false)
      builder.add(letter.record)
      if (builder.full) seal()
    }
    if (builder.rows > 0) seal()
  }
  const reached = from + letters.length
  const ends = reached >= endsAt ? inputs.map((input) => input.stream) : []
  const kind = stream === deadStreamOf(spec.name) ? 'dead' : 'shed'
  if (
    !(await store.redrive({
      module: spec.name,
      catalogVersion: view.catalog.version,
      kind,
      from,
      to: reached,
      batches,
      ends,
    }))
  )
    return undefined
  for (const place of seen) broadcast.add(place)
  return { to: reached, redriven: batches.reduce((sum, { count }) => sum + count, 0), skipped }
}

function lettersIn(stream: string, entry: Entry, from: number, to: number): { letter: LooseRecord; time: number }[] {
  const [first, end] = [Math.max(0, from - entry.offset), Math.min(entry.count, to - entry.offset)]
  if (first >= end) return []
  const batch = Batch.of(stream, entry)
  const read = batch.records()
  return Array.from({ length: end - first }, (_, index) => ({
    letter: read(first + index) as LooseRecord,
    time: batch.times?.[first + index] ?? Number.NaN,
  }))
}
