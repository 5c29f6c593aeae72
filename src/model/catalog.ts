import type { Position } from './log.js'

/** The wanted state of a system. Hosts converge on it. */
export interface Catalog {
  /** Raised by every change. */
  version: number
  modules: ModuleSpec[]
  streams: StreamSpec[]
}

export type ModuleKind = 'module' | 'source' | 'sink'

export interface InputSpec {
  /** Names the input's position: the stream's name, and which use of it in the module this is, as in `words#1`. */
  id: string
  stream: string
  policy: 'round-robin' | 'keyed' | 'broadcast'
  /** How the key is made, as text, so that a change is noticed. */
  key?: string
  feedback: boolean
  /** `from` as it stood when the module was added or reset. */
  start: Position
  /** Entries stored earlier than this are passed over. */
  startAt?: number
}

/** Plain JSON, stored as it is. */
export interface ModuleSpec {
  name: string
  kind: ModuleKind
  /** The hash of the bundle that defines it. */
  code: string
  file: string
  /** The working folder of whoever added it, which relative paths start from. */
  directory: string
  /** In the text form of records. */
  args: string
  inputs: InputSpec[]
  /** The streams that it names. It also produces its dead letters: see `producedBy`. */
  outputs: string[]
  instances: number
  /** The count in the definition, which `scale` overrides until the definition's count changes. */
  definedInstances: number
  /** Why the instance count cannot change, if it cannot. */
  fixedBecause?: string
  /** What it stores for each key: `keys` is no more than that the key was seen, which `onEnd` needs. */
  keeps: 'state' | 'keys' | 'nothing'
  /** A source that is sure to end. */
  finite: boolean
  stateVersion: number
  /** Part of `ctx.id`. Differs after each `reset`, and after a module is removed and added again. */
  generation: number
  /** What inputs that it no longer has had added to its end mark, which must never fall. */
  endBase: number
  /** A sink's last checkpoint before its reset, in base64, and whether what it had written is to stay. */
  beforeReset?: { checkpoint: string; keep: boolean }
  paused: boolean
}

export interface StreamSpec {
  name: string
  /** The hash of the bundle that holds its schema, if it has one. */
  code?: string
  /** Field names to type names, if the schema can tell them. */
  structure?: Record<string, string>
}

export function deadStreamOf(module: string): string {
  return `${module}.dead`
}

export function producedBy(module: Pick<ModuleSpec, 'name' | 'outputs'>): string[] {
  return [...module.outputs, deadStreamOf(module.name)]
}
