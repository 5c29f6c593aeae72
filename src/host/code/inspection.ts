import { createHash } from 'node:crypto'
import { timeReaderFor } from '../../define/event-time.js'
import type { Definition, Runnable } from '../../define/registry.js'
import type { Args } from '../../define/types.js'
import { checkFirstStates } from '../../instance/first-state.js'
import { hasOptions, loadDefinitions, loadWorkflows, streamsOf } from '../../instance/load.js'
import { errorFor } from '../../instance/output/dead-letter.js'
import { checkpointsOf, openContextOf, settingOf } from '../../instance/setting.js'
import { migrated } from '../../instance/state/migrate.js'
import { StateTable } from '../../instance/state/table.js'
import type { ModuleSpec, StreamSpec } from '../../model/catalog.js'
import { UsageError, WatershedError } from '../../model/errors.js'
import type { StoredState } from '../../model/step.js'
import { refuseMisspeltArgs } from './args.js'
import { bundle, canonical, stopBundler } from './bundle.js'
import { type Draft, draftOf, streamSpecOf } from './describe.js'
import { link } from './packages.js'

export interface InspectRequest {
  files: string[]
  args: Args
  directory: string
}

export interface Bundled {
  file: string
  text: string
  /** Modules that it exports, but that are added from another file. */
  without?: string[]
}

export interface Inspected {
  /** Bundles by hash. */
  code: Record<string, string>
  drafts: Draft[]
  streams: StreamSpec[]
}

export interface Trial {
  spec: ModuleSpec
  /** Also open and close it, which shows faults that otherwise appear only when it starts. */
  opens: boolean
  /** Its files, variables or resources are on other machines, so no check of them can be made here. */
  elsewhere: boolean
  local: Uint8Array | undefined
  /** Its state, if that is to be migrated. */
  state: StoredState | undefined
}

/** Loads module files and tries their definitions. It runs their code, so it belongs in a thread of its own. */
export class Inspection {
  private readonly definitions = new Map<string, Runnable>()

  inspect(request: InspectRequest): Promise<Inspected> {
    return this.bundleAndDescribe(request).finally(stopBundler)
  }

  private async bundleAndDescribe({ files, args, directory }: InspectRequest): Promise<Inspected> {
    const bundles = await Promise.all(files.map(async (file) => ({ file, text: await bundle(file) })))
    const inspected = await this.describeBundles(bundles, args, directory)
    const declared = [...this.definitions.values()].flatMap((definition) => Object.keys(definition.args ?? {}))
    if (Object.keys(args).length > 0) refuseMisspeltArgs(args, declared, Object.values(inspected.code))
    return inspected
  }

  async describeBundles(bundles: Bundled[], args: Args, directory: string): Promise<Inspected> {
    const inspected: Inspected = { code: {}, drafts: [], streams: [] }
    for (const { file, text, without = [] } of bundles) {
      const code = hashOfBundle(text)
      inspected.code[code] = text
      const exported = await load(file, await link(text, code))
      const definitions = exported.filter(({ kind, name }) => kind === 'stream' || !without.includes(name))
      const { drafts, streams } = await this.describe(definitions, { code, file, directory }, args)
      inspected.drafts.push(...drafts)
      inspected.streams.push(...streams)
    }
    for (const input of inspected.drafts.flatMap(({ spec }) => spec.inputs)) {
      if (input.key !== undefined && !/^["[]/.test(input.key)) input.key = await canonical(input.key)
    }
    return inspected
  }

  /** Takes in the definitions of one file. */
  async describe(
    definitions: Definition[],
    place: Pick<ModuleSpec, 'code' | 'file' | 'directory'>,
    args: Args,
  ): Promise<Pick<Inspected, 'drafts' | 'streams'>> {
    const drafts: Draft[] = []
    for (const definition of definitions) {
      if (definition.kind === 'stream') continue
      if (this.definitions.has(definition.name)) {
        throw new UsageError(`Two modules are named "${definition.name}", one of them in ${place.file}. Rename one.`)
      }
      this.definitions.set(definition.name, definition)
      drafts.push(draftOf(definition, place, args))
    }
    for (const { time } of streamsOf(definitions)) if (time !== undefined) await timeReaderFor(time)
    return { drafts, streams: streamSpecsOf(definitions, place.code, place.file) }
  }

  async attempt(trials: Trial[]): Promise<void> {
    for (const trial of trials) {
      try {
        await attempt(this.definitions.get(trial.spec.name)!, trial)
      } catch (error) {
        throw refusal(`Module "${trial.spec.name}" failed to open.`, error)
      }
    }
  }
}

export function hashOfBundle(text: string): string {
  return createHash('sha256').update(text).digest('hex')
}

async function load(file: string, linked: string): Promise<Definition[]> {
  const definitions = await loadDefinitions(linked).catch((error) => {
    throw refusal(`${file} failed as it was loaded.`, error)
  })
  if (definitions.length > 0) return definitions
  if ((await loadWorkflows(linked)).length > 0)
    throw new UsageError(`${file} exports a workflow, and no module. Use "watershed workflow run".`)
  throw new UsageError(`${file} exports no definition. Export one, as in: export const count = defineModule({ … })`)
}

function streamSpecsOf(definitions: Definition[], code: string, file: string): StreamSpec[] {
  const defined = new Set<string>()
  return streamsOf(definitions).map((stream) => {
    if (hasOptions(stream) && defined.has(stream.name)) {
      throw new UsageError(
        `${file} gives the stream "${stream.name}" two schemas or sets of options. Define it once, and import that.`,
      )
    }
    if (hasOptions(stream)) defined.add(stream.name)
    return streamSpecOf(stream, code)
  })
}

async function attempt(definition: Runnable, { spec, opens, elsewhere, local, state }: Trial): Promise<void> {
  if ('time' in definition && definition.time !== undefined) await timeReaderFor(definition.time)
  if (definition.kind === 'window' || definition.kind === 'join') return
  const setting = settingOf(spec)
  if (elsewhere && definition.kind !== 'module') return
  if (definition.kind === 'source') return definition.check?.(setting)
  const checkpoints = checkpointsOf(spec, local)
  if (definition.kind === 'module') {
    checkFirstStates(definition)
    if (state)
      new StateTable({ spec, state, local: undefined, progress: { groups: [] } }, (kept, from) =>
        migrated(definition, kept, from),
      )
  } else if (definition.check) return definition.check({ ...setting, ...checkpoints })
  if (!opens || elsewhere || !definition.open) return
  const abort = new AbortController()
  const context = openContextOf(spec, 0, { instances: spec.instances, signal: abort.signal })
  const resources = await (definition.kind === 'module'
    ? definition.open(context)
    : definition.open({ ...context, ...checkpoints, generation: spec.generation, declare: async () => {} }))
  abort.abort()
  await definition.close?.({ resources })
}

export function refusal(fact: string, error: unknown): UsageError {
  if (error instanceof WatershedError) return new UsageError(error.message)
  const { message, stack = message } = errorFor(error)
  return new UsageError(`${fact} ${stack}`)
}
