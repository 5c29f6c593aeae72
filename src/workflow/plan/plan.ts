import type { Statistics } from '../../model/collection.js'
import type { Cluster, Outline } from '../../model/workflow.js'
import { type ActivityPlan, planActivity, refuseLargeUse } from './activity.js'
import { type CollectionPlan, isInDatabase, planCollection } from './collection.js'
import { needsOf } from './graph.js'

export interface Plan {
  workflow: string
  nodes: number
  collections: CollectionPlan[]
  /** Each starts once those that it comes `after` are done. Those of one `stage` need nothing of one another. */
  activities: (ActivityPlan & { after: string[]; stage: number })[]
}

/** `statistics` are by collection, for those that exist. A run plans each activity again once its input does. */
export function planWorkflow(outline: Outline, statistics: ReadonlyMap<string, Statistics>, cluster: Cluster): Plan {
  const collections = outline.collections.map((each) =>
    planCollection(each, outline, statistics.get(each.name), cluster),
  )
  const stages = new Map<string, number>()
  const activities = outline.activities.map((activity) => {
    const after = needsOf(activity, outline.activities).map(({ name }) => name)
    const stage = 1 + Math.max(0, ...after.map((name) => stages.get(name)!))
    stages.set(activity.name, stage)
    for (const used of activity.uses) if (statistics.has(used)) refuseLargeUse(activity, used, statistics.get(used)!)
    const input = collections.find(({ name }) => name === activity.input)!
    const pushed = isInDatabase(input) && input.madeBy === null && !input.loaded
    const known = statistics.get(input.name)
    // In the store, a collection can be cut anywhere.
    const read = known && input.loaded ? { ...known, cuts: undefined } : known
    return { ...planActivity(activity, read, cluster.nodes, pushed), after, stage }
  })
  return { workflow: outline.name, nodes: cluster.nodes, collections, activities }
}
