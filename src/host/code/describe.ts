import { inputsOf } from '../../define/input.js'
import { shedOf, sizeOf } from '../../define/instances.js'
import type { ModuleDefinition } from '../../define/module.js'
import type { Runnable } from '../../define/registry.js'
import { nameOf } from '../../define/stream.js'
import { durationMs } from '../../define/time.js'
import type { Args, From, InputOptions, Stream } from '../../define/types.js'
import { shapeOf, usesPanes } from '../../define/window.js'
import { hasOptions, outputsOf } from '../../instance/load.js'
import { hasSingleState } from '../../instance/logic/logic.js'
import type { InputSpec, ModuleSpec, StreamSpec } from '../../model/catalog.js'
import { UsageError } from '../../model/errors.js'
import { BEGINNING } from '../../model/log.js'
import { DEFAULT_IDLE_MS, DEFAULT_LATENESS_MS } from '../../model/watermark.js'
import { diskName } from '../machine.js'
import { argsFor, argsText } from './args.js'
import { structureOf } from './structure.js'

/** A module as its file defines it. Its generation, and where its inputs start, are settled when it is added. */
export interface Draft {
  spec: ModuleSpec
  /** For each input. */
  from: From[]
}

export function draftOf(
  definition: Runnable,
  place: Pick<ModuleSpec, 'code' | 'file' | 'directory'>,
  given: Args,
): Draft {
  const { name } = definition
  const kind = definition.kind === 'source' || definition.kind === 'sink' ? definition.kind : 'module'
  const options = inputsOf(definition)
  const inputs = options.map((input, index) => inputSpecOf(input, options.slice(0, index), kind === 'module'))
  if (inputs.length > 0 && inputs.every((input) => input.feedback)) {
    throw new UsageError(
      `Module "${name}" has only feedback inputs, so nothing would start or end it. Give it another.`,
    )
  }
  const instances = definition.kind === 'sink' ? 1 : (definition.instances ?? 1)
  const { demands = [], env = [] } = definition
  const args = argsFor(name, definition.args ?? {}, given)
  const path = 'file' in definition ? definition.file?.(args) : undefined
  const shed = shedOf(instances)
  const fixedBecause = fixedBecauseOf(definition)
  const keyed = inputs.some((input) => input.policy === 'keyed')
  const spec: ModuleSpec = {
    name,
    kind,
    ...place,
    args: argsText(name, args),
    inputs,
    outputs: [...new Set(outputsOf(definition).map(nameOf))],
    ...sizeOf(instances),
    definedSize: sizeOf(instances),
    ...(shed ? { shed } : {}),
    ...(demands.length > 0 ? { demands: [...demands] } : {}),
    ...(env.length > 0 ? { env: [...env] } : {}),
    ...(path === undefined ? {} : { files: { path, addedOn: diskName() } }),
    ...(fixedBecause ? { fixedBecause } : {}),
    keeps: keepsOf(definition, keyed),
    finite: definition.kind === 'source' && definition.finite === true,
    ...behaviourOf(definition),
    generation: 0,
    endBase: 0,
    paused: false,
  }
  return { spec, from: options.map((input) => input.from ?? 'beginning') }
}

function keepsOf(definition: Runnable, keyed: boolean): ModuleSpec['keeps'] {
  if (definition.kind === 'source' || definition.kind === 'sink') return 'nothing'
  if (definition.kind !== 'module' || definition.state) return 'state'
  return keyed && (definition.onEnd || definition.onTimer) ? 'keys' : 'nothing'
}

type Behaviour = Pick<
  ModuleSpec,
  'stateVersion' | 'migrates' | 'operator' | 'needsTime' | 'time' | 'timeoutMs' | 'rateLimit'
>

/** What is absent is left out, so that the spec equals its stored JSON. */
function behaviourOf(definition: Runnable): Behaviour {
  const {
    version = 1,
    migrate,
    timeout = '60s',
    rateLimit,
  } = definition.kind === 'module' ? definition : ({} as Partial<ModuleDefinition>)
  const behaviour: Behaviour = {
    stateVersion: version,
    migrates: migrate !== undefined,
    needsTime: false,
    timeoutMs: durationMs(timeout),
  }
  if (rateLimit) behaviour.rateLimit = { calls: rateLimit.calls, perMs: durationMs(rateLimit.per) }
  if ('time' in definition && definition.time !== undefined) {
    const { lateness, idle = DEFAULT_IDLE_MS } = definition
    behaviour.time = {
      ...(lateness === undefined ? {} : { latenessMs: durationMs(lateness) }),
      idleMs: durationMs(idle),
    }
  }
  if (definition.kind === 'join') {
    const { left, right, within } = definition
    const reach = within === 'forever' ? 'for ever' : `within ${durationMs(within)} ms`
    const operator = `a join of "${nameOf(left.stream)}" with "${nameOf(right.stream)}" ${reach}`
    return { ...behaviour, needsTime: within !== 'forever', operator }
  }
  if (definition.kind !== 'window') return behaviour
  const shape = shapeOf(definition.window)
  const unit = shape.kind === 'count' ? 'records' : 'ms'
  const extent =
    shape.kind === 'session' ? `with a gap of ${shape.gap} ms` : `of ${shape.size} ${unit} every ${shape.every}`
  return {
    ...behaviour,
    needsTime: shape.kind !== 'count',
    operator: `a window ${extent}${usesPanes(definition) ? ' with "merge"' : ''}`,
  }
}

function inputSpecOf(options: InputOptions, earlier: InputOptions[], routed: boolean): InputSpec {
  const stream = nameOf(options.stream)
  const use = earlier.filter((input) => nameOf(input.stream) === stream).length + 1
  const key = routed ? options.key : undefined
  return {
    // The number also keeps an id from being a name that every object has, such as "constructor".
    id: `${stream}#${use}`,
    stream,
    policy: key !== undefined ? 'keyed' : routed && options.broadcast ? 'broadcast' : 'round-robin',
    ...(key === undefined ? {} : { key: typeof key === 'function' ? String(key) : JSON.stringify(key) }),
    feedback: options.feedback ?? false,
    start: BEGINNING,
  }
}

function fixedBecauseOf(definition: Runnable): string | undefined {
  if (definition.kind === 'source') return 'each instance of a source has a position of its own'
  if (definition.kind === 'sink') return 'a sink writes in order, from one instance'
  return hasSingleState(definition) ? 'it has state but no key' : undefined
}

export function streamSpecOf(stream: Stream, code: string): StreamSpec {
  const {
    name,
    schema,
    time,
    lateness = DEFAULT_LATENESS_MS,
    idle = DEFAULT_IDLE_MS,
    retain = 'forever',
    maxLag,
  } = stream
  if (!hasOptions(stream)) return { name }
  const spec: StreamSpec = { name, code }
  const structure = schema && structureOf(schema)
  if (schema) spec.hasSchema = true
  if (structure) spec.structure = structure
  if (time !== undefined) spec.time = { latenessMs: durationMs(lateness), idleMs: durationMs(idle) }
  if (retain !== 'forever')
    spec.retain = retain === 'until-read' || typeof retain === 'object' ? retain : { ageMs: durationMs(retain) }
  if (maxLag !== undefined) spec.maxLag = maxLag
  return spec
}
