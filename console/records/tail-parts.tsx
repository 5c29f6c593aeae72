import { Icon } from '../parts/icon.js'
import type { Tail } from './tail.js'

/** It is plain where a list as short as this ends. */
const SHORT_ROWS_MAX = 20

export function PauseButton({ tail: { paused, setPaused } }: { tail: Tail<unknown> }) {
  return (
    <button type="button" class="follow" onClick={() => setPaused(!paused)}>
      <Icon name={paused ? 'play' : 'pause'} />
      {paused ? 'Go live' : 'Freeze'}
    </button>
  )
}

export function OlderButton({ tail: { rows, older, loadOlder } }: { tail: Tail<unknown> }) {
  if (!rows || (older === 'none' && rows.length < SHORT_ROWS_MAX)) return null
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
