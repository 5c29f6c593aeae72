import type { HostReport } from '../../../model/host.js'
import type { Draft } from '../draft.js'
import { dropClaims } from './claims.js'

export function join(draft: Draft, { id, name }: HostReport): void {
  if (draft.get('hosts', id) === undefined) draft.set('hosts', id, { name, joined: draft.basis, stopRequested: false })
}

export function requestStop(draft: Draft, host: string): void {
  if (draft.get('hosts', host) !== undefined) draft.amend('hosts', host, { stopRequested: true })
}

export function leave(draft: Draft, host: string): void {
  for (const [module] of draft.all('modules')) dropClaims(draft, module, (instance) => instance.host === host)
  draft.set('hosts', host, undefined)
}
