import type { Distribution, Ordering, Statistics } from '../../model/collection.js'
import { UsageError } from '../../model/errors.js'
import type { Cluster, CollectionOutline, Outline } from '../../model/workflow.js'
import { keyOf, makerOf, orderOf, questionsAbout, takersOf } from './graph.js'
import { listed, shownOrder } from './wording.js'

export interface CollectionPlan extends Pick<CollectionOutline, 'name' | 'kind' | 'place'> {
  /** The activity that writes it; null for an input. */
  madeBy: string | null
  objects: number | null
  /** An input that is read once into the store, where activities read it. */
  loaded: boolean
  /** They are created in a database. Elsewhere replicas sort. */
  indexes: Ordering[][]
  /** Of an output. It decides how one is laid over MongoDB's shards. */
  distribution: Distribution | null
  reasons: string[]
}

export function isInDatabase({ kind }: Pick<CollectionOutline, 'kind'>): boolean {
  return kind === 'postgres' || kind === 'mongodb'
}

export function planCollection(
  collection: CollectionOutline,
  outline: Outline,
  statistics: Statistics | undefined,
  cluster: Cluster,
): CollectionPlan {
  const { name, kind, place } = collection
  const madeBy = makerOf(name, outline.activities)?.name ?? null
  const loading = madeBy === null && statistics ? reasonToLoad(collection, outline, statistics, cluster) : undefined
  const indexes = loading ? [] : indexesFor(name, outline)
  const spread = madeBy === null ? undefined : distributionOf(collection, outline, cluster)
  const reasons = [
    ...(loading ? [`It is read once, into the store, since ${loading}.`] : []),
    ...indexes.map((index) =>
      isInDatabase(collection)
        ? `It gets an index on ${shownOrder(index)}, the order in which it is read.`
        : `It is read by ${shownOrder(index)}. In a database it would get that index.`,
    ),
    ...(spread && kind === 'mongodb' ? [spread.reason] : []),
  ]
  const [objects, distribution] = [statistics?.objects ?? null, spread?.distribution ?? null]
  return { name, kind, place, madeBy, objects, loaded: loading !== undefined, indexes, distribution, reasons }
}

function reasonToLoad(
  { name, kind }: CollectionOutline,
  { activities }: Outline,
  { sortable = [], unsteady }: Statistics,
  { manyMachines }: Cluster,
): string | undefined {
  if (kind === 'stream') return undefined
  if (unsteady) return 'two readings of it may differ'
  const unsortable = questionsAbout(name, activities).ordered.filter((field) => !sortable.includes(field))
  if (kind !== 'file') {
    return unsortable.length > 0 ? `its database does not order ${listed(unsortable)} as the engine does` : undefined
  }
  const takers = takersOf(name, activities)
  if (takers.length > 1 || activities.some(({ uses }) => uses.includes(name))) return 'it would be parsed several times'
  if (takers.some((taker) => keyOf(taker).length > 0)) return 'each replica would parse all of it to find its share'
  return manyMachines ? 'hosts on other machines do not have it' : undefined
}

/** One index serves every order that is a prefix of it. */
function indexesFor(collection: string, { activities }: Outline): Ordering[][] {
  const orders = takersOf(collection, activities).map(orderOf)
  const serves = (index: Ordering[], order: Ordering[]): boolean =>
    order.every(({ field, descending }, at) => index[at]?.field === field && index[at].descending === descending)
  const indexes: Ordering[][] = []
  for (const order of orders.sort((a, b) => b.length - a.length))
    if (order.length > 0 && !indexes.some((index) => serves(index, order))) indexes.push(order)
  return indexes
}

function distributionOf(
  { name, distribution: own }: CollectionOutline,
  { activities }: Outline,
  cluster: Cluster,
): { distribution: Distribution; reason: string } {
  const byRange = (fields: string[], why: string) => ({
    distribution: { by: 'range' as const, fields },
    reason: `On shards it lies by range of ${listed(fields)}, ${why}.`,
  })
  if (typeof own === 'object') return byRange(own.range, 'as was asked')
  const asked = own ?? cluster.distribution
  const grouper = takersOf(name, activities).find(({ kind }) => kind === 'group')
  if (grouper && asked !== 'hash')
    return byRange(grouper.groupBy, `which keeps the groups of "${grouper.name}" together`)
  if (own === 'range') {
    throw new UsageError(
      `Collection "${name}" has the distribution 'range', but no activity groups it. Name the fields, as in { range: ['type'] }.`,
    )
  }
  const why = asked === 'hash' ? 'as was asked' : 'since no activity groups it'
  return { distribution: { by: 'hash' }, reason: `On shards it lies by hash of "_id", ${why}.` }
}
