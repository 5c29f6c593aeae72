import { deadStreamOf, shedStreamOf } from '../../../model/catalog.js'
import type { Redrive } from '../../store.js'
import type { Draft } from '../draft.js'
import { appendEntry, ensureLog } from './logs.js'
import { appendEnd } from './producers.js'
import { wakeReaders } from './readers.js'

export function redrive(draft: Draft, { module, catalogVersion, kind, from, to, batches, ends }: Redrive): boolean {
  const runtime = draft.get('runtimes', module)
  if (!runtime || draft.system.catalogVersion !== catalogVersion || runtime.redriven[kind] > from) return false
  draft.amend('runtimes', module, { redriven: { ...runtime.redriven, [kind]: to } })
  for (const { stream, count, batch } of batches) appendEntry(draft, stream, 'records', count, { body: batch })
  for (const stream of new Set(batches.map((each) => each.stream))) wakeReaders(draft, stream)
  for (const stream of ends) if (!ensureLog(draft, stream).ended) appendEnd(draft, stream)
  return true
}

/** What an earlier module of this name set aside, or this one before its reset, it will meet again where it first stood. */
export function passSetAside(draft: Draft, module: string): void {
  const offsetOf = (stream: string): number => draft.get('logs', stream)?.offset ?? 0
  draft.amend('runtimes', module, {
    redriven: { dead: offsetOf(deadStreamOf(module)), shed: offsetOf(shedStreamOf(module)) },
  })
}
