import { useState } from 'preact/hooks'
import type { ModuleStatus } from '../../../src/client/types.js'
import { useSystem } from '../../live/system.js'
import { Icon } from '../../parts/icon.js'
import { RemoveDialog, ReprocessDialog, ScaleDialog } from './dialogs.js'
import { useOperation } from './operation.js'

const DIALOGS = { scale: ScaleDialog, reprocess: ReprocessDialog, remove: RemoveDialog }

export function Actions({ module }: { module: ModuleStatus }) {
  const { snapshot, tell } = useSystem()
  const { run, busy } = useOperation(module.name, tell)
  const [asking, setAsking] = useState<keyof typeof DIALOGS>()
  if (!snapshot.token.admin) return null
  const isStopped = ['paused', 'halted', 'terminated'].includes(module.state)
  const Asking = asking && DIALOGS[asking]

  async function toggle(): Promise<void> {
    if (await run(isStopped ? 'resume' : 'pause')) tell(`${isStopped ? 'Resumed' : 'Paused'} "${module.name}".`)
  }

  return (
    <div class="actions">
      <button type="button" class={isStopped ? 'primary' : undefined} aria-disabled={busy} onClick={toggle}>
        <Icon name={isStopped ? 'play' : 'pause'} />
        {isStopped ? 'Resume' : 'Pause'}
      </button>
      <button type="button" onClick={() => setAsking('scale')}>
        <Icon name="scale" />
        Scale
      </button>
      <button type="button" onClick={() => setAsking('reprocess')}>
        <Icon name="again" />
        Reprocess history
      </button>
      <button type="button" class="risky" onClick={() => setAsking('remove')}>
        <Icon name="remove" />
        Remove
      </button>
      {Asking && <Asking module={module} onClose={() => setAsking(undefined)} />}
    </div>
  )
}
