import { UsageError } from '../model/errors.js'
import { isPlainObject, type LooseRecord } from '../records/record.js'
import { checkOptions, checkRules, checkValue, either, is, listOf, type Rule, required, streamName } from './check.js'
import { type Collection, fieldNames } from './collection.js'
import { type Needs, needsRules } from './needs.js'
import type { Args, Log } from './types.js'

export interface ActivityContext {
  emit(object: LooseRecord): void
  /** Required with several outputs. */
  emitTo(collection: string, object: LooseRecord): void
  /** The objects of each collection in `uses`. */
  // biome-ignore lint/suspicious/noExplicitAny: users read their own collections without casts
  uses: Record<string, any>
  args: Args
  log: Log
  /** Aborted when the replica is asked to stop. */
  signal: AbortSignal
}

export interface GroupContext extends ActivityContext {
  /** The group's value for each field of `groupBy`. */
  key: LooseRecord
}

interface Annotations {
  input: string
  /** Small collections that each call gets whole. */
  uses?: readonly string[]
  output?: string | readonly string[]
  /** The only fields that it uses, beside those of `groupBy` and `orderBy`. */
  select?: readonly string[]
  /** The order in which objects arrive. Ties keep the collection's own. */
  orderBy?: readonly (string | { desc: string })[]
}

/** It can be walked again, and is not held in memory whole. */
export interface Objects extends Iterable<LooseRecord> {
  readonly length: number
}

/** It has one of the three functions, which may be async. */
export interface Activity extends Annotations {
  each?(object: LooseRecord, context: ActivityContext): unknown
  groupBy?: readonly string[]
  group?(objects: Objects, context: GroupContext): unknown
  all?(objects: Objects, context: ActivityContext): unknown
}

export interface WorkflowOptions extends Needs {
  name: string
  /** Default arguments, which `--arg` overrides. */
  args?: Args
  /** Any other name is a stream. */
  collections?: Record<string, Collection> | ((args: Args) => Record<string, Collection>)
  activities: Record<string, Activity>
}

export interface WorkflowDefinition extends WorkflowOptions {
  readonly kind: 'workflow'
}

// A global symbol, so that one from a package with its own copy of the engine is recognised too.
const CHECKED = Symbol.for('watershed.workflow')

export const ACTIVITY_KINDS = ['each', 'group', 'all'] as const

const emptyList: Rule = { expected: 'none', accepts: (value) => Array.isArray(value) && value.length === 0 }
const descending: Rule = {
  expected: `{ desc: 'field' }`,
  accepts: (value) => isPlainObject(value) && Object.keys(value).length === 1 && is.text.accepts(value.desc),
}
const collectionNames = listOf(streamName, 'a list of names of collections')

const ACTIVITY_RULES: Record<keyof Activity, Rule> = {
  input: required({ ...streamName, expected: `the name of one collection: ${streamName.expected}` }),
  uses: either(collectionNames, emptyList),
  output: either(streamName, collectionNames),
  select: either(fieldNames, emptyList),
  orderBy: listOf(either(is.text, descending), `a list of field names, each alone or as ${descending.expected}`),
  groupBy: fieldNames,
  each: is.hook,
  group: is.hook,
  all: is.hook,
}

export function defineWorkflow(options: WorkflowOptions): WorkflowDefinition {
  const owner = checkOptions('Workflow', options, {
    args: is.object,
    collections: { ...either(is.object, is.syncHook), secret: true },
    activities: required({
      expected: 'an object that names at least one activity',
      accepts: (value) => isPlainObject(value) && Object.keys(value).length > 0,
    }),
    ...needsRules,
  })
  for (const [name, activity] of Object.entries(options.activities)) {
    checkValue(owner, 'activities', name, {
      ...streamName,
      expected: `an object whose keys are each ${streamName.expected}`,
    })
    checkActivity(`Activity "${name}"`, activity)
  }
  return Object.freeze(Object.defineProperty({ ...options, kind: 'workflow' as const }, CHECKED, { value: true }))
}

export function isWorkflow(value: unknown): value is WorkflowDefinition {
  return typeof value === 'object' && value !== null && CHECKED in value
}

function checkActivity(owner: string, activity: Activity): void {
  checkRules(owner, activity, ACTIVITY_RULES)
  const given = ACTIVITY_KINDS.filter((kind) => activity[kind] !== undefined)
  if (given.length !== 1) {
    throw new UsageError(
      `${owner} has ${given.map((kind) => `"${kind}"`).join(' and ') || 'no function'}. ` +
        'Give it one of "each" (an object at a time), "group" (a group at a time) and "all" (every object).',
    )
  }
  if (activity.group && !activity.groupBy) {
    throw new UsageError(`${owner} has "group" but no "groupBy". Name the fields that make a group, or use "all".`)
  }
  if (activity.groupBy && !activity.group) {
    throw new UsageError(`${owner} has "groupBy", which goes with "group" and not "${given[0]}". Change one of them.`)
  }
}
