import { started } from '../../../model/dealing.js'
import type { Fence } from '../../../model/step.js'
import type { ClaimRequest } from '../../store.js'
import type { Draft } from '../draft.js'
import type { Instance } from '../tables.js'
import { instancesOf, setInstances } from './instances.js'
import { placesOf } from './producers.js'
import { wake } from './readers.js'

export function claim(draft: Draft, request: ClaimRequest): { instance: Instance; terminated: boolean } | false {
  const { module, rank, host, build, home = null } = request
  const placed = draft.get('placements', module)?.hosts[rank] === host && draft.get('hosts', host) !== undefined
  if (!placed || draft.system.catalogVersion !== request.catalogVersion) return false
  const spec = draft.get('modules', module)!
  const runtime = draft.get('runtimes', module)!
  const before = instancesOf(draft, module)
  const alone = before.every((each, index) => index === rank || each.host === null)
  if ((before[rank]!.host ?? host) !== host || (!alone && runtime.build !== build)) return false

  const start = (each: Instance): Instance => {
    const handed = each.incoming.map(({ progress }) => progress)
    return { ...each, progress: started(spec, each.progress, handed), incoming: [], step: 0, chain: undefined }
  }
  // The others have yet to meet the module's present inputs, so what they last said no longer counts.
  const others = alone ? before.map(start) : before
  const instance = { ...start(before[rank]!), host, epoch: draft.next('epoch') }
  setInstances(draft, module, others.with(rank, instance))
  draft.amend('runtimes', module, { build, home })
  if (!runtime.terminated && spec.kind === 'source') wake(draft, module)
  return { instance, terminated: runtime.terminated }
}

export function release(draft: Draft, { module, rank, epoch }: Fence): void {
  dropClaims(draft, module, (instance, index) => index === rank && instance.epoch === epoch)
}

export function dropClaims(
  draft: Draft,
  module: string,
  chosen: (instance: Instance, rank: number) => boolean = () => true,
): void {
  const before = instancesOf(draft, module)
  const after = before.map((each, rank) => (each.host !== null && chosen(each, rank) ? unclaimed(each) : each))
  const stopped = before.filter((each, rank) => each !== after[rank])
  setInstances(draft, module, after)
  const counted =
    draft.get('modules', module)?.kind === 'source' || stopped.some(({ progress }) => progress.groups.length > 0)
  // Stopped is not idle: records may be waiting for it.
  if (stopped.length > 0 && counted && placesOf(draft, module).some(({ status }) => status === 'idle'))
    wake(draft, module)
}

function unclaimed(instance: Instance): Instance {
  const { prepared: _prepared, ...progress } = instance.progress
  if (progress.status === 'idle') progress.status = 'active'
  return { ...instance, progress, host: null, epoch: 0, step: 0 }
}
