import { useState } from 'preact/hooks'
import type { ModuleStatus } from '../../../src/client/types.js'
import { counted } from '../../format.js'
import { useSystem } from '../../live/system.js'
import { Command } from '../../parts/command.js'
import { Dialog } from '../../parts/dialog.js'
import { Notice } from '../../parts/notice.js'
import { hrefOf } from '../../route.js'
import { useOperation } from './operation.js'

interface Props {
  module: ModuleStatus
  onClose(): void
}

const WAYS = [
  ['fixed', 'A fixed number'],
  ['auto', 'Follow the load'],
  ['per-host', 'One on each host'],
] as const

export function ScaleDialog({ module: { name, instances, scaling }, onClose }: Props) {
  const { tell } = useSystem()
  const { run, busy, error } = useOperation(name)
  const [way, setWay] = useState(typeof scaling === 'object' ? 'auto' : (scaling ?? 'fixed'))
  const [count, setCount] = useState(String(instances))

  async function submit(event: Event): Promise<void> {
    event.preventDefault()
    if (!(await run('scale', { instances: way === 'fixed' ? Number(count) : way }))) return
    tell(`Scaling "${name}" to ${way === 'fixed' ? counted(Number(count), 'instance') : way}.`)
    onClose()
  }

  return (
    <Dialog label={`Scale ${name}`} onClose={onClose}>
      <form onSubmit={submit}>
        <h2>Scale {name}</h2>
        <p class="muted">It goes on running, and its state moves with its keys.</p>
        <label class="choice">
          Instances
          <input
            type="number"
            min={1}
            required={way === 'fixed'}
            value={count}
            onInput={({ currentTarget }) => {
              setCount(currentTarget.value)
              setWay('fixed')
            }}
          />
        </label>
        <fieldset aria-label="How">
          {WAYS.map(([each, title]) => (
            <label class="choice">
              <input type="radio" name="way" checked={each === way} onChange={() => setWay(each)} />
              {title}
            </label>
          ))}
        </fieldset>
        {error && <Notice tone="bad">{error}</Notice>}
        <footer>
          <button type="button" onClick={onClose}>
            Cancel
          </button>
          <button type="submit" class="primary" aria-disabled={busy}>
            Apply
          </button>
        </footer>
      </form>
    </Dialog>
  )
}

export function ReprocessDialog({ module: { name, kind }, onClose }: Props) {
  return (
    <Dialog label={`Reprocess the history of ${name}`} onClose={onClose}>
      <h2>Reprocess history</h2>
      <p class="muted">
        This clears the state of <b>{name}</b> and has it read everything again. It also empties its outputs, and resets
        the modules that read them:
      </p>
      <Command args={`reset ${name} --outputs reset`} />
      <p class="muted">Or keep the old results, with the new ones after them:</p>
      <Command args={`reset ${name} --outputs keep`} />
      <p class="muted">
        Run it where the store is, or add <code>--store</code>.{' '}
        {kind !== 'source' && (
          <>
            With <code>--from 2h</code> it goes back only so far.
          </>
        )}
      </p>
      <footer>
        <button type="button" onClick={onClose}>
          Close
        </button>
      </footer>
    </Dialog>
  )
}

export function RemoveDialog({ module: { name }, onClose }: Props) {
  const { tell } = useSystem()
  const { run, busy, error } = useOperation(name)

  async function remove(): Promise<void> {
    if (!(await run('remove'))) return
    tell(`Removed "${name}".`)
    location.hash = hrefOf('')
  }

  return (
    <Dialog label={`Remove ${name}?`} onClose={onClose}>
      <h2>Remove {name}?</h2>
      <p class="muted">Its state and its place in its inputs are deleted for good. Its streams stay.</p>
      {error && <Notice tone="bad">{error}</Notice>}
      <footer>
        <button type="button" onClick={onClose}>
          Cancel
        </button>
        <button type="button" class="primary risky" aria-disabled={busy} onClick={remove}>
          Remove it
        </button>
      </footer>
    </Dialog>
  )
}
