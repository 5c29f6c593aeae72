import type { TraceOrigin, TraceStep } from '../../src/client/trace/types.js'
import { digits, moment } from '../format.js'
import { pathOf } from '../live/api.js'
import { useFetched } from '../live/fetched.js'
import { Icon } from '../parts/icon.js'
import { NameLink } from '../parts/name-link.js'
import { Notice } from '../parts/notice.js'
import { hrefOf } from '../route.js'
import { JsonBlock, lineOf } from './json.js'

type Step = Omit<TraceStep, 'origin'> & { origin: TraceOrigin | { kind: 'hidden' } }

function howMade({ origin }: Step): string {
  const key = 'key' in origin && origin.key !== null ? `, for the key ${lineOf(origin.key)}` : ''
  switch (origin.kind) {
    case 'record':
      return 'made it from'
    case 'announcement':
      return 'made it from an announcement'
    case 'source':
      if (origin.file === undefined) return 'read it from its source'
      return `read it from ${origin.file}${origin.line === undefined ? '' : `, line ${digits(origin.line)}`}`
    case 'window':
      return `made it from the window ${origin.start ? `${moment(origin.start)} to` : 'ending'} ${moment(origin.end)}${key}`
    case 'timer':
      return `made it at the timer of ${moment(origin.time)}${key}`
    case 'end':
      return `made it at the end of its input${key}`
    case 'outside':
      return 'Written from outside'
    case 'hidden':
      return ''
  }
}

function Stage({ step }: { step: Step }) {
  const { stream, offset, time, storedAt, producer, record, note } = step
  return (
    <li>
      <header>
        <NameLink section="streams" name={stream} query={{ trace: offset }} />
        <span class="muted">{offset === null ? 'announcement' : `#${digits(offset)}`}</span>
        <time title={`Stored ${storedAt.toISOString()}`}>{moment(storedAt)}</time>
      </header>
      <JsonBlock value={record} />
      {time && <p class="muted">Event time {time.toISOString()}</p>}
      <p class="made">
        {producer !== null && <a href={hrefOf('modules', producer)}>{producer}</a>} {howMade(step)}
      </p>
      {note && <p class="muted">{note}</p>}
    </li>
  )
}

export function Lineage({ stream, offset, closeHref }: { stream: string; offset: string; closeHref: string }) {
  const { value: steps, error } = useFetched<Step[]>(pathOf('streams', stream, 'trace', offset))
  return (
    <section class="card lineage" aria-label="Lineage">
      <header>
        <h2>Lineage</h2>
        <a class="button quiet" href={closeHref} aria-label="Close the lineage">
          <Icon name="close" />
        </a>
      </header>
      {error && <Notice tone="bad">{error}</Notice>}
      <ol class="scrolls">
        {steps?.map((step) => (
          <Stage step={step} />
        ))}
      </ol>
    </section>
  )
}
