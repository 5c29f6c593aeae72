// How much of a broadcast input a record meets is a matter of timing. These are the bounds on it.
import type { Store } from '../../dist/store/store.js'
import type { Streams } from './compare.js'
import { chained } from './formulas.js'
import type { Graph, Item, Node } from './graph.js'

/** A lookup's `broadcastState`. */
export interface Table {
  /** Of broadcast records. */
  count: number
  chain: number
  /** Announcements on the keyed input. */
  heard: string[]
}

/** What one call for a keyed record found, whether or not its step was committed. */
export interface Sighting extends Table {
  node: Node
  item: Item
  offset: number
  /** What the key's last call found. */
  before: { count: number; heard: number }
}

export async function wrongSightings(
  graph: Graph,
  sightings: Sighting[],
  streams: Streams,
  store: Store,
): Promise<string[]> {
  const problems: string[] = []
  for (const node of graph.nodes.filter(({ work }) => work.kind === 'lookup')) {
    const [keyed, broadcast] = node.inputs
    const chains = [0]
    for (const { record } of streams.get(broadcast!.stream)!)
      if ((record as Item).value >= (broadcast!.atLeast ?? 0)) chains.push(chained(chains.at(-1)!, record as Item))
    const isTable = graph.givers.some(({ kind, output }) => kind === 'source' && output === broadcast!.stream)
    const onlySources = !graph.nodes.some(({ output }) => output === broadcast!.stream)
    const announcedAt = await announcementsIn(store, keyed!.stream)
    const own = sightings.filter((sighting) => sighting.node === node)
    const longest = own.reduce((most, { heard }) => (heard.length > most.length ? heard : most), [] as string[])

    const faultOf = ({ count, chain, heard, offset, before }: Sighting): string | undefined => {
      if (chains[count] !== chain) return `a table that is not the first ${count} broadcast records`
      if (count < before.count) return `${count} broadcast records, after its key had met ${before.count}`
      if (isTable && onlySources && count < chains.length - 1) return `only ${count} records of a finite table`
      const due = announcedAt.filter((at) => at <= offset).length
      if (heard.length < due) return `${heard.length} of the ${due} announcements before it`
      if (heard.length < before.heard) return `${heard.length} announcements, after its key had met ${before.heard}`
      if (new Set(heard).size < heard.length) return 'an announcement twice'
      return heard.some((id, index) => id !== longest[index]) ? 'announcements in another order' : undefined
    }
    const wrong = own.find(faultOf)
    if (wrong) problems.push(`In ${node.name}, the record ${wrong.item.id} met ${faultOf(wrong)}.`)
  }
  return problems
}

/** The offset of the record that follows each. */
async function announcementsIn(store: Store, stream: string): Promise<number[]> {
  const offsets: number[] = []
  for (let seq = 0; ; ) {
    const entries = await store.read(stream, seq, 1 << 20)
    if (entries.length === 0) return offsets
    for (const { kind, offset } of entries) if (kind === 'announcement') offsets.push(offset)
    seq += entries.length
  }
}
