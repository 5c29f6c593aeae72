import { nameOfKey, type Ordering, type Statistics } from '../../model/collection.js'
import { didYouMean, UsageError } from '../../model/errors.js'
import { limits } from '../../model/limits.js'
import type { ActivityOutline } from '../../model/workflow.js'
import { annotatedBy, keyOf, orderOf } from './graph.js'
import { type Share, sharesByKey, sharesByPlace, wholeShare } from './shares.js'
import { listed, shownOrder } from './wording.js'

const FIELDS_SHOWN_MAX = 20

export interface ActivityPlan extends Omit<ActivityOutline, 'orderBy'> {
  /** The order in which it reads: `groupBy`, and then `orderBy`. */
  order: Ordering[]
  /** With no `shares`, the most that it may get. */
  replicas: number
  /** One for each replica. Null until its input has been made. */
  shares: Share[] | null
  reasons: string[]
}

/** With no statistics, the input has yet to be made. `pushed` is for one that is read from a database. */
export function planActivity(
  activity: ActivityOutline,
  statistics: Statistics | undefined,
  nodes: number,
  pushed: boolean,
): ActivityPlan {
  const { orderBy, ...rest } = activity
  const { input, select } = activity
  if (statistics) refuseUnknownFields(activity, statistics)
  const order = orderOf(activity)
  const { shares, reason } = dealOut(activity, statistics, nodes)
  const replicas = shares?.length ?? (activity.kind === 'all' ? 1 : nodes)
  const reasons = [reason]
  if (select) reasons.push(`It reads ${select.length > 0 ? `only ${listed(select)}` : 'no field'} of "${input}".`)
  if (order.length > 0) {
    const sorter = pushed
      ? 'The database gives them in that order.'
      : 'Each replica sorts its share, on disk if need be.'
    reasons.push(`Objects arrive by ${shownOrder(order)}. ${sorter}`)
  }
  if (pushed && replicas > 1) reasons.push("Each replica's query asks for its own share alone.")
  return { ...rest, order, replicas, shares, reasons }
}

export function refuseLargeUse({ name }: ActivityOutline, collection: string, { objects }: Statistics): void {
  if (objects <= limits.usedObjectsMax) return
  throw new UsageError(
    `Activity "${name}" uses "${collection}", which has ${objects} objects. Each replica holds a collection in "uses" whole, ` +
      `so it may have ${limits.usedObjectsMax}. Make it the input, or reduce it in an activity before.`,
  )
}

function dealOut(
  activity: ActivityOutline,
  statistics: Statistics | undefined,
  nodes: number,
): { shares: Share[] | null; reason: string } {
  const { kind, input, groupBy } = activity
  const key = keyOf(activity)
  const whole = statistics ? [wholeShare(statistics.objects)] : null
  if (kind === 'all') return { shares: whole, reason: 'It sees every object, so it has one replica.' }
  const takes = kind === 'each' ? 'It takes one object at a time' : `It takes one group of ${listed(groupBy)} at a time`
  if (nodes === 1) return { shares: whole, reason: `${takes}, and there is one node.` }
  if (statistics?.objects === 0) return { shares: whole, reason: `${takes}, and "${input}" is empty.` }
  if (statistics && key.length === 0) {
    const shares = sharesByPlace(statistics, nodes)
    const bound = shares.length < nodes ? `"${input}" has too few for every node` : 'every node has a replica'
    return { shares, reason: `${takes}, so replicas take equal stretches of "${input}", and ${bound}.` }
  }
  const values = statistics?.keys?.[nameOfKey(key)]
  if (values === undefined) {
    const most = kind === 'each' ? 'a replica on every node' : `min(groups, ${nodes}) replicas, balanced by group size`
    return { shares: null, reason: `${takes}, so it gets ${most}. Their shares are settled once "${input}" is there.` }
  }
  const { ranges, exact } = values
  const shares = sharesByKey(key, ranges, nodes)
  if (kind === 'each') return { shares, reason: `${takes}, so replicas take ranges of ${shownOrder(key)}.` }
  const groups = exact ? `min(${ranges.length} groups, ${nodes} nodes) replicas` : 'more groups than nodes'
  return { shares, reason: `${takes}, so there are ${groups}. Each replica has whole groups, balanced by their size.` }
}

function refuseUnknownFields(activity: ActivityOutline, { objects, fields }: Statistics): void {
  const { name, input, groupBy, orderBy } = activity
  const unknown = annotatedBy(activity).find((field) => !fields.includes(field))
  if (unknown === undefined || objects === 0) return
  const isOrdered = orderBy.some(({ field }) => field === unknown)
  const annotation = groupBy.includes(unknown) ? 'groupBy' : isOrdered ? 'orderBy' : 'select'
  const hint = fields.includes(unknown.split('.')[0]!)
    ? ' Annotations name top-level fields: emit this one as such in an activity before.'
    : didYouMean(unknown, fields) || ` Their fields include ${listed(fields.slice(0, FIELDS_SHOWN_MAX)) || 'none'}.`
  throw new UsageError(
    `Activity "${name}" has ${JSON.stringify(unknown)} in "${annotation}", but no object of "${input}" has that field.${hint}`,
  )
}
