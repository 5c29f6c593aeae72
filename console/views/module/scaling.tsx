import type { ModuleStatus, RecordWithMeta } from '../../../src/client/types.js'
import { digits, moment } from '../../format.js'
import { Empty, Notice } from '../../parts/notice.js'
import { Scroller } from '../../parts/scroller.js'
import { useTail } from '../../records/tail.js'
import { OlderButton, PauseButton } from '../../records/tail-parts.js'

export function scalingOf({ instances, scaling }: ModuleStatus): string {
  if (typeof scaling !== 'object') return `${digits(instances)}, ${scaling ? 'one on each host' : 'fixed'}`
  return `${digits(instances)}, of ${scaling.min} to ${scaling.max} (${scaling.policy})`
}

function decisionOf({ offset, storedAt, record: { from, to, reason } }: RecordWithMeta) {
  return { offset, at: moment(storedAt), change: `${from} → ${to}`, reason: String(reason) }
}

export function Scaling({ module }: { module: ModuleStatus }) {
  const tail = useTail(`${module.name}.scaling`, '', decisionOf)
  if (tail.error) return <Notice tone="bad">{tail.error}</Notice>
  if (tail.rows?.length === 0) {
    return (
      <Empty icon="scale" title="The load has not changed its count">
        <p>
          {typeof module.scaling === 'object' ? 'When it does' : "With instances: 'auto'"}, each decision appears here
          with its reason.
        </p>
      </Empty>
    )
  }
  return (
    <Scroller label="Decisions, newest first">
      {tail.paused && (
        <div class="older">
          <PauseButton tail={tail} />
        </div>
      )}
      <ol class="lines">
        {tail.rows?.map(({ offset, at, change, reason }) => (
          <li key={offset}>
            <time>{at}</time>
            <b>{change}</b>
            <span>{reason}</span>
          </li>
        ))}
      </ol>
      <OlderButton tail={tail} />
    </Scroller>
  )
}
