import type { RecordWithMeta } from '../../src/client/types.js'
import { digits, moment } from '../format.js'
import { JsonLine, lineOf } from './json.js'
import type { Tail } from './tail.js'

export interface RecordRow {
  offset: number
  stored: string
  text: string
}

export function recordRowOf({ offset, storedAt, record }: RecordWithMeta): RecordRow {
  return { offset, stored: moment(storedAt), text: lineOf(record) }
}

interface Props {
  tail: Tail<RecordRow>
  chosen: number | undefined
  hrefOf(offset: number): string
}

/** One stop for the Tab key, with arrows within. */
export function RecordList({ tail, chosen, hrefOf }: Props) {
  const { rows = [], hold, setPaused } = tail
  const entry = rows.some(({ offset }) => offset === chosen) ? chosen : rows[0]?.offset

  function onKeyDown(event: KeyboardEvent): void {
    const links = [...(event.currentTarget as HTMLElement).querySelectorAll('a')]
    const at = links.indexOf(event.target as HTMLAnchorElement)
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: links.length - 1 }[event.key]
    if (to === undefined) return
    event.preventDefault()
    links[to]?.focus()
  }

  return (
    <ol
      class="records"
      aria-label="Records, newest first"
      onKeyDown={onKeyDown}
      // New rows would push out the one that the keyboard is on.
      onFocusIn={({ target }) => (target as HTMLElement).matches(':focus-visible') && setPaused(true)}
      onPointerDown={() => hold(true)}
      onPointerUp={() => hold(false)}
      onPointerLeave={() => hold(false)}
    >
      {rows.map(({ offset, stored, text }) => (
        <li key={offset}>
          <a href={hrefOf(offset)} tabIndex={offset === entry ? 0 : -1} aria-current={offset === chosen}>
            <span class="offset">{digits(offset)}</span>
            <time>{stored}</time>
            <JsonLine text={text} />
          </a>
        </li>
      ))}
    </ol>
  )
}
