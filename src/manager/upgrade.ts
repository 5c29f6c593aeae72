import type { InputSpec, ModuleSpec } from '../model/catalog.js'
import { UsageError } from '../model/errors.js'
import type { Head } from '../model/log.js'
import type { Progress } from '../model/step.js'

/** What a module becomes when `next` is added under its name. Refuses what would strand its state or positions. */
export function upgraded(
  current: ModuleSpec,
  next: ModuleSpec,
  instances: readonly Progress[],
  heads: readonly Head[],
): ModuleSpec {
  const refuse = (fact: string, wayOut = ''): never => {
    throw new UsageError(
      `Module "${current.name}" ${fact}. ${wayOut || 'Give it another name, or remove it first, which drops its position and state.'}`,
    )
  }
  if (current.kind !== next.kind) refuse(`is a ${current.kind}, and cannot become a ${next.kind}`)
  if (current.kind === 'source' && current.instances !== next.instances) {
    refuse(`has a position for each of ${current.instances} instances, so their number cannot change`)
  }
  if (current.keeps === 'state' && next.keeps !== 'state') refuse('has stored state, which the new code has no use for')
  if (current.keeps === 'keys' && next.keeps === 'state') refuse('has stored its keys for onEnd, with no state')
  if (current.keeps === 'state' && current.fixedBecause !== next.fixedBecause) refuse('has state under another key')

  const standsTogether = instances.flatMap((progress) => progress.groups).length <= 1 && current.instances === 1
  const inputs = next.inputs.map((input): InputSpec => {
    const old = current.inputs.find((each) => each.id === input.id)
    if (old === undefined) return input
    if (old.policy !== input.policy || old.key !== input.key) {
      const fact = `reads "${input.stream}" ${describeInput(old)}, which cannot change to ${describeInput(input)}`
      if (current.keeps !== 'nothing') refuse(`${fact} while it has state`)
      if (old.policy === 'broadcast' || input.policy === 'broadcast') refuse(fact)
      if (!standsTogether) refuse(`${fact} while its instances stand apart`, 'Scale it to 1, wait, and add it again.')
    }
    const { startAt: _, ...unplaced } = input
    return { ...unplaced, start: old.start, ...(old.startAt === undefined ? {} : { startAt: old.startAt }) }
  })
  const counts = (input: InputSpec, among: InputSpec[]): boolean =>
    among.some((each) => each.id === input.id && !each.feedback)
  const endBase = current.inputs
    .filter((input) => counts(input, current.inputs) && !counts(input, inputs))
    .reduce((sum, input) => sum + (heads.find((head) => head.stream === input.stream)?.seq ?? 0), current.endBase)
  const keepsScale = next.definedInstances === current.definedInstances && next.fixedBecause === undefined
  return {
    ...next,
    inputs,
    instances: keepsScale ? current.instances : next.instances,
    generation: current.generation,
    endBase,
    ...(current.beforeReset ? { beforeReset: current.beforeReset } : {}),
    paused: current.paused,
  }
}

function describeInput({ policy, key }: InputSpec): string {
  return policy === 'keyed' ? `by the key ${key}` : policy
}
