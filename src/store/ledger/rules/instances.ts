import type { Draft } from '../draft.js'
import type { Rows } from '../replica.js'
import { type Instance, instanceName, type Local } from '../tables.js'

/** A value in a row reaches every process, and costs no item. */
const ROW_BYTES_MAX = 1024

/** By rank. */
export function instancesOf(rows: Rows, module: string): Instance[] {
  const length = rows.get('runtimes', module)?.ranks ?? 0
  return Array.from({ length }, (_, rank) => rows.get('instances', instanceName(module, rank))!)
}

/** Instances may share a value, since a new one starts as a copy. It goes with the last that names it. */
export function setInstances(draft: Draft, module: string, instances: readonly Instance[]): void {
  const before = instancesOf(draft, module)
  for (let rank = 0; rank < Math.max(before.length, instances.length); rank++) {
    if (instances[rank] !== before[rank]) draft.set('instances', instanceName(module, rank), instances[rank])
  }
  if (instances.length !== before.length) draft.amend('runtimes', module, { ranks: instances.length })
  for (const local of new Set(before.map((instance) => instance.local))) {
    if (typeof local === 'number' && !instances.some((each) => each.local === local))
      draft.discard(draft.shelves.value(local))
  }
}

export function putLocal(draft: Draft, bytes: Uint8Array): Local {
  return bytes.length <= ROW_BYTES_MAX ? Buffer.from(bytes).toString('base64') : putValue(draft, bytes)
}

/** Returns its place. */
export function putValue(draft: Draft, bytes: Uint8Array): number {
  const { shelf, from } = draft.shelves.value(draft.next('id'))
  draft.put(shelf, from, null, bytes)
  return from
}
