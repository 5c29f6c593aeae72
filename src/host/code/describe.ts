import { listInputs } from '../../define/input.js'
import { hasSingleState } from '../../define/module.js'
import type { Runnable } from '../../define/registry.js'
import { nameOf } from '../../define/stream.js'
import type { Args, From, InputOptions } from '../../define/types.js'
import { outputsOf } from '../../instance/load.js'
import type { InputSpec, ModuleSpec } from '../../model/catalog.js'
import { UsageError } from '../../model/errors.js'
import { BEGINNING } from '../../model/log.js'
import { stringify } from '../../records/text.js'
import { storedCopyOf } from '../../records/value.js'
import { argsFor } from './args.js'

/** A module as its file defines it. Where its inputs start is settled when it is added. */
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
  const { name, kind } = definition
  const options = kind === 'source' ? [] : listInputs(definition.input)
  const inputs = options.map((input, index) => inputSpecOf(input, options.slice(0, index), kind === 'module'))
  if (inputs.length > 0 && inputs.every((input) => input.feedback)) {
    throw new UsageError(
      `Module "${name}" has only feedback inputs, so nothing would start or end it. Give it another.`,
    )
  }
  const instances = kind === 'sink' ? 1 : (definition.instances ?? 1)
  const fixedBecause = fixedBecauseOf(definition)
  const keyed = inputs.some((input) => input.policy === 'keyed')
  const spec: ModuleSpec = {
    name,
    kind,
    ...place,
    args: argsText(name, argsFor(name, definition.args ?? {}, given)),
    inputs,
    outputs: [...new Set(outputsOf(definition).map(nameOf))],
    instances,
    definedInstances: instances,
    ...(fixedBecause ? { fixedBecause } : {}),
    keeps: kind !== 'module' ? 'nothing' : definition.state ? 'state' : keyed && definition.onEnd ? 'keys' : 'nothing',
    finite: kind === 'source' && definition.finite === true,
    stateVersion: 1,
    generation: Date.now(),
    endBase: 0,
    paused: false,
  }
  return { spec, from: options.map((input) => input.from ?? 'beginning') }
}

function argsText(module: string, args: Args): string {
  try {
    return stringify(storedCopyOf(args))
  } catch (error) {
    throw new UsageError(`The arguments of module "${module}" are stored as a record: ${(error as Error).message}`)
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
    ...(key === undefined
      ? {}
      : { key: typeof key === 'function' ? String(key).replace(/\s+/g, ' ') : JSON.stringify(key) }),
    feedback: options.feedback ?? false,
    start: BEGINNING,
  }
}

function fixedBecauseOf(definition: Runnable): string | undefined {
  if (definition.kind === 'source') return 'each instance of a source has a position of its own'
  if (definition.kind === 'sink') return 'a sink writes in order, from one instance'
  return hasSingleState(definition) ? 'it has state but no key' : undefined
}
