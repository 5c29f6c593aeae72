import type { Draft } from '../draft.js'
import { appendEntry, type Envelope, ensureLog } from './logs.js'
import { placesOf, setStatus } from './producers.js'

/** The `reach` of an instance that has read all there is. */
export function fullReach(draft: Draft, module: string): number {
  const { inputs } = draft.get('modules', module)!
  return inputs.reduce((sum, { stream, feedback }) => sum + (feedback ? 0 : ensureLog(draft, stream).seq), 0)
}

/** Returns the entries that this appended. */
export function wakeReaders(draft: Draft, stream: string): Envelope[] {
  const asleep = draft
    .names('modules')
    .filter(
      (module) =>
        draft.get('modules', module)!.inputs.some((input) => input.stream === stream && !input.feedback) &&
        !draft.get('runtimes', module)!.terminated &&
        placesOf(draft, module).some(({ status }) => status !== 'active'),
    )
  return asleep.sort().flatMap((module) => wake(draft, module))
}

export function wake(draft: Draft, module: string): Envelope[] {
  setStatus(draft, module, 'active')
  return placesOf(draft, module).flatMap(({ stream }) => {
    const { ended, idle } = ensureLog(draft, stream)
    return ended || idle ? [appendEntry(draft, stream, 'watermark'), ...wakeReaders(draft, stream)] : []
  })
}
