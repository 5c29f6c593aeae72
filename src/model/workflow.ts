// A workflow as the catalog holds it. Plain JSON, stored as it is.
import type { ModuleSpec } from './catalog.js'
import type { Ordering } from './collection.js'

export interface ActivityOutline {
  name: string
  kind: 'each' | 'group' | 'all'
  input: string
  uses: string[]
  outputs: string[]
  /** With the fields of `groupBy` and `orderBy`; null for all. */
  select: string[] | null
  groupBy: string[]
  orderBy: Ordering[]
}

export interface CollectionOutline {
  name: string
  kind: 'stream' | 'temporary' | 'file' | 'postgres' | 'mongodb'
  /** The name of its stream, file, table or collection. */
  place: string
  ifExists: 'fail' | 'replace' | 'append'
  distribution?: 'hash' | 'range' | { range: string[] }
}

/** A definition without its functions and URLs. */
export interface Outline {
  name: string
  /** Each after those whose outputs it reads. */
  activities: ActivityOutline[]
  /** All that they read or write. */
  collections: CollectionOutline[]
  demands: string[]
  env: string[]
}

/** What a plan is made for. */
export interface Cluster {
  nodes: number
  /** For every output that does not name its own. */
  distribution?: 'hash' | 'range' | undefined
  /** Not all hosts see the same files. */
  manyMachines: boolean
}

/** Records of a stream, between two offsets. */
export interface Span {
  stream: string
  from: number
  to: number
  /** How often the stream had been emptied. */
  clears: number
}

/** The latest run of a workflow. */
export interface WorkflowRun extends Pick<ModuleSpec, 'name' | 'code' | 'file' | 'directory' | 'args' | 'generation'> {
  outline: Outline
  cluster: Cluster
  /** The machine that has its files. */
  machine: string
  /** Of one that is `removed`, only the marks of its outputs are left. */
  state: 'running' | 'stopped' | 'failed' | 'done' | 'removed'
  /** Why the manager could not move it on. */
  error?: string | undefined
  /** Its `Knowledge`, packed. */
  known: string
  /** The streams that it reads. Retention leaves them alone while it runs. */
  reads: string[]
  /** Collections that stay in the store once it is done, until they have been printed. */
  printed: string[]
  /** On the store's clock: when it was last started, and when it last moved on. */
  startedAt: number
  advancedAt: number
  /** Of the starts before that. */
  earlierMs: number
}

/** A workflow's tasks run as sources, and write streams of their own. No name that a user can give holds a slash. */
export function prefixOf(workflow: string): string {
  return `${workflow}/`
}

export function tasksOf(workflow: string, modules: readonly ModuleSpec[]): ModuleSpec[] {
  return modules.filter(({ task }) => task?.workflow === workflow)
}
