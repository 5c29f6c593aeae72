import { Icon } from '../parts/icon.js'
import type { Tail } from './tail.js'

export function PauseButton({ tail: { paused, setPaused } }: { tail: Tail<unknown> }) {
  return (
    <button type="button" class="follow" onClick={() => setPaused(!paused)}>
      <Icon name={paused ? 'play' : 'pause'} />
      {paused ? 'Go live' : 'Freeze'}
    </button>
  )
}

export function OlderButton({ tail: { rows, older, loadOlder } }: { tail: Tail<unknown> }) {
  if (!rows?.length) return null
  return (
    <div class="older">
      <button
        type="button"
        class="quiet"
        aria-disabled={older !== 'some'}
        onClick={() => older === 'some' && loadOlder()}
      >
        {{ some: 'Load older', loading: 'Looking back…', none: 'Nothing older' }[older]}
      </button>
    </div>
  )
}
