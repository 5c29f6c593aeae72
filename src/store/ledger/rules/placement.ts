import { deal, type Holder, newcomerTo } from '../../../model/dealing.js'
import { isDealt, type Placement } from '../../../model/placement.js'
import type { Draft } from '../draft.js'
import type { Instance, Local } from '../tables.js'
import { instancesOf, setInstances } from './instances.js'

export function place(draft: Draft, placements: [string, Placement][], catalogVersion: number): boolean {
  if (draft.system.catalogVersion !== catalogVersion || !placements.every((each) => isPossible(draft, ...each)))
    return false
  for (const [module, wanted] of placements) {
    const before = instancesOf(draft, module)
    const running = isRunning(before)
    const placement = running ? wanted : { ...wanted, hosts: wanted.hosts.slice(0, wanted.count) }
    draft.set('placements', module, placement)
    if (running) {
      setInstances(
        draft,
        module,
        placement.hosts.map((_, rank) => before[rank] ?? instanceOf(newcomerTo(before))),
      )
    } else if (!isDealt({ placement, ranks: before })) {
      const incoming = before.flatMap((each) => each.incoming.map(({ progress }) => progress))
      setInstances(draft, module, deal(draft.get('modules', module)!, placement, before, incoming).map(instanceOf))
    }
  }
  return true
}

function isPossible(draft: Draft, module: string, { hosts }: Placement): boolean {
  const instances = instancesOf(draft, module)
  const isSpare = ({ host, progress, incoming }: Instance): boolean =>
    host === null && progress.groups.length + incoming.length === 0
  return (
    draft.get('modules', module) !== undefined &&
    (!isRunning(instances) || instances.slice(hosts.length).every(isSpare))
  )
}

function isRunning(instances: readonly Instance[]): boolean {
  return instances.some(({ host }) => host !== null)
}

function instanceOf({ progress, local }: Holder<Local>): Instance {
  return { host: null, epoch: 0, step: 0, progress, incoming: [], local }
}
