import { type Collection, checkCollection } from '../define/collection.js'
import { nameOf } from '../define/stream.js'
import type { Args } from '../define/types.js'
import { ACTIVITY_KINDS, type Activity, type WorkflowDefinition } from '../define/workflow.js'
import { didYouMean, UsageError } from '../model/errors.js'
import type { ActivityOutline, CollectionOutline, Outline } from '../model/workflow.js'
import { isPlainObject } from '../records/record.js'
import { inOrderOfNeed, makerOf, namesIn } from './plan/graph.js'

/** The collections that a definition declares, with these arguments. */
export function declaredIn({ name, collections = {} }: WorkflowDefinition, args: Args): Map<string, Collection> {
  const declared = typeof collections === 'function' ? collections(args) : collections
  if (isPlainObject(declared)) return new Map(Object.entries(declared))
  throw new UsageError(`Workflow "${name}" has a function for "collections" that gives no object of collections.`)
}

/** Refuses cycles, and whatever else can be seen to be wrong without the data. */
export function outlineOf(definition: WorkflowDefinition, args: Args): { outline: Outline; warnings: string[] } {
  const { name, demands = [], env = [] } = definition
  const activities = inOrderOfNeed(Object.entries(definition.activities).map((entry) => activityOf(...entry)))
  const declared = declaredIn(definition, args)
  const names = [...new Set(activities.flatMap(namesIn))]
  const collections = names.map((each) => collectionOf(each, declared.get(each) ?? { stream: each }))
  for (const collection of collections) refuseMisplaced(collection, collections, activities)
  const warnings = [...declared.keys()]
    .filter((each) => !names.includes(each))
    .map((each) => `No activity reads or writes the collection "${each}".${didYouMean(each, names)}`)
  return { outline: { name, activities, collections, demands: [...demands], env: [...env] }, warnings }
}

function activityOf(name: string, activity: Activity): ActivityOutline {
  const groupBy = [...new Set(activity.groupBy)]
  const orderBy = (activity.orderBy ?? [])
    .map((part) =>
      typeof part === 'string' ? { field: part, descending: false } : { field: part.desc, descending: true },
    )
    // Within a group, or after the same field, it decides nothing.
    .filter(({ field }, at, all) => !groupBy.includes(field) && all.findIndex((each) => each.field === field) === at)
  return {
    name,
    kind: ACTIVITY_KINDS.find((kind) => activity[kind])!,
    input: activity.input,
    uses: [...new Set(activity.uses)],
    outputs: [...new Set([activity.output ?? []].flat())],
    select: activity.select
      ? [...new Set([...activity.select, ...groupBy, ...orderBy.map(({ field }) => field)])]
      : null,
    groupBy,
    orderBy,
  }
}

function collectionOf(name: string, collection: Collection): CollectionOutline {
  const kind = checkCollection(`Collection "${name}"`, collection)
  const { ifExists = 'fail', distribution } = collection as Partial<CollectionOutline>
  return { name, kind, place: placeOf(collection) ?? name, ifExists, ...(distribution ? { distribution } : {}) }
}

function placeOf(collection: Collection): string | undefined {
  const within = (outer: string | undefined, inner: string): string => (outer ? `${outer}.${inner}` : inner)
  if ('file' in collection) return collection.file
  if ('postgres' in collection) return within(collection.schema, collection.table)
  if ('mongodb' in collection) return within(collection.database, collection.collection)
  return 'stream' in collection ? nameOf(collection.stream) : undefined
}

function refuseMisplaced(collection: CollectionOutline, all: CollectionOutline[], activities: ActivityOutline[]): void {
  const { name, kind, place } = collection
  const isMade = makerOf(name, activities) !== undefined
  if (kind === 'temporary' && !isMade) {
    const hint = didYouMean(
      name,
      activities.flatMap(({ outputs }) => outputs),
    )
    throw new UsageError(`Collection "${name}" is temporary, but no activity writes it.${hint}`)
  }
  // Tables of one name may lie on different servers, and their own checks keep them apart.
  const twin = all.find((other) => other !== collection && other.kind === kind && other.place === place)
  if (isMade && twin && (kind === 'file' || kind === 'stream')) {
    throw new UsageError(
      `The collections "${name}" and "${twin.name}" are both the ${kind} "${place}", which the workflow writes. Give each its own.`,
    )
  }
}
