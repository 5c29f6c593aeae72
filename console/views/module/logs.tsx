import type { ModuleStatus } from '../../../src/client/types.js'
import { moment } from '../../format.js'
import { pathOf } from '../../live/api.js'
import { useFetched } from '../../live/fetched.js'
import { Empty, Notice } from '../../parts/notice.js'
import { Scroller } from '../../parts/scroller.js'

const LOGS_MS = 1500
const LINES_MAX = 200

interface Line {
  at: Date
  host: string
  rank: number | null
  text: string
}

export function Logs({ module }: { module: ModuleStatus }) {
  const { value: lines, error } = useFetched<Line[]>(
    pathOf('modules', module.name, 'logs'),
    { last: LINES_MAX },
    LOGS_MS,
  )
  if (error) return <Notice tone="bad">{error}</Notice>
  if (lines?.length === 0) {
    return (
      <Empty title="It has printed nothing">
        <p>
          What it gives to <code>ctx.log</code> or <code>console.log</code> appears here.
        </p>
      </Empty>
    )
  }
  return (
    <Scroller label="Messages, newest first">
      <ol class="lines">
        {lines?.toReversed().map(({ at, host, rank, text }) => (
          <li>
            <time>{moment(at)}</time>
            <span class="muted" title={`On ${host}`}>
              {rank === null ? '' : `#${rank}`}
            </span>
            <pre>{text}</pre>
          </li>
        ))}
      </ol>
    </Scroller>
  )
}
