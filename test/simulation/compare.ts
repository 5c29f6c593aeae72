import type { RecordWithMeta, Watershed } from '../../dist/index.js'
import type { World } from './definitions.js'
import type { Graph, Item } from './graph.js'
import { expectedOf } from './model.js'

const SHOWN_MAX = 4

export type Streams = Map<string, RecordWithMeta[]>

export async function readStreams(client: Watershed, names: string[]): Promise<Streams> {
  const streams: Streams = new Map()
  for (const name of names) {
    const records: RecordWithMeta[] = []
    for await (const record of client.read(name, { meta: true })) records.push(record)
    streams.set(name, records)
  }
  return streams
}

/**
 * Holds each giver against its script, and each module against the model. The order in which several instances write
 * a stream is not fixed, so the model of a module starts from its inputs as they were stored.
 */
export function differences({ givers, nodes, idles }: Graph, streams: Streams, { written }: World): string[] {
  const itemsIn = (stream: string, by?: string | null): Item[] =>
    (streams.get(stream) ?? []).flatMap(({ record, producer }) =>
      by === undefined || producer === by ? [record as Item] : [],
    )
  const ofGivers = givers.flatMap(({ name, kind, output, scripts }) =>
    scripts.flatMap((script, rank) => {
      const given = itemsIn(output, kind === 'source' ? name : null).filter(({ id }) =>
        id.startsWith(`${name}.${rank}`),
      )
      const scripted = script.flatMap(({ items }) => items)
      return compare(`The output of ${name}`, given, scripted, true)
    }),
  )
  const ofNodes = nodes.flatMap((node) => {
    const { name, work, inputs } = node
    const output = work.kind === 'sink' ? [...written.get(name)!.values()] : itemsIn(node.output, name)
    const dead = streams.get(`${name}.dead`)!.map(({ record: letter }) => letter.record as Item)
    const late = itemsIn(`${name}.late`)
    const overtaken = idles ? new Set(late.map(({ id }) => id)) : undefined
    const expected = expectedOf(
      node,
      inputs.map(({ stream }) => itemsIn(stream)),
      overtaken,
    )
    const ordered = inputs.length === 1 && ['tally', 'count', 'sink'].includes(work.kind)
    return [
      ...compare(`The output of ${name}`, output, expected.output, ordered),
      ...compare(`The dead letters of ${name}`, dead, expected.dead, false),
      ...compare(`The late records of ${name}`, late, expected.late, false),
    ]
  })
  return [...ofGivers, ...ofNodes]
}

/** With `ordered`, each key's records must also come in the same order. */
function compare(subject: string, actual: Item[], expected: Item[], ordered: boolean): string[] {
  const textsOf = (items: Item[]): string[] =>
    items.toSorted((a, b) => a?.key - b?.key).map((item) => JSON.stringify(item))
  const [got, wanted] = [textsOf(actual), textsOf(expected)]
  const missing = [...wanted]
  const extra = got.filter((text) => !missing.includes(text) || !missing.splice(missing.indexOf(text), 1))
  if (missing.length + extra.length > 0) {
    const shown = (sign: string, texts: string[]): string[] =>
      texts.slice(0, SHOWN_MAX).map((text) => `  ${sign} ${text}`)
    const fact = `${subject}: ${missing.length} missing and ${extra.length} extra, of ${wanted.length}.`
    return [[fact, ...shown('-', missing), ...shown('+', extra)].join('\n')]
  }
  const misplaced = got.find((text, index) => ordered && text !== wanted[index])
  return misplaced ? [`${subject}: a key's records are out of order at ${misplaced}.`] : []
}
