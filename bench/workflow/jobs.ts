// The workflow of examples/cluster-trace, with its annotations and with none.
import { setTimeout as sleep } from 'node:timers/promises'
import { type Activity, defineWorkflow } from 'watershed-streams'
import example from '../../examples/cluster-trace/cluster-trace.js'

/** With the argument `waitMs`, A and E wait so long once for so many objects, as for a call to a service. */
const OBJECTS_PER_WAIT = 1000

function waiting({ each, ...activity }: Activity): Activity {
  let calls = 0
  if (each === undefined) return activity
  return {
    ...activity,
    each(object, context) {
      each(object, context)
      const { waitMs } = context.args
      return waitMs > 0 && ++calls % OBJECTS_PER_WAIT === 0 ? sleep(waitMs) : undefined
    },
  }
}

/** With no groups to be given, F keeps running totals. That is quicker than making groups for its own function. */
const meanRatios: Activity['all'] = (ratios, { emit }) => {
  const totals = new Map<number, { rows: number; valid: number; sum: number }>()
  for (const { event_type, ratio } of ratios) {
    const total = totals.get(event_type) ?? { rows: 0, valid: 0, sum: 0 }
    if (total.rows++ === 0) totals.set(event_type, total)
    if (ratio === null || ratio === 0) continue
    total.valid++
    total.sum += ratio
  }
  for (const [event_type, { rows, valid, sum }] of [...totals].sort(([a], [b]) => a - b))
    emit({ event_type, rows, valid, mean_ratio: sum / valid })
}

function unannotated({ input, uses, output, each, all }: Activity): Activity {
  const inTurn: Activity['all'] = async (objects, context) => {
    for (const object of objects) {
      const waited = each!(object, context)
      if (waited) await waited
    }
  }
  return { input, uses, output, all: all ?? (each ? inTurn : meanRatios) }
}

function changed(change: (activity: Activity, name: string) => Activity): Record<string, Activity> {
  return Object.fromEntries(
    Object.entries(example.activities).map(([name, activity]) => [name, change(activity, name)]),
  )
}

const shared = { args: { ...example.args, waitMs: 0 }, collections: example.collections }

/** Walks the events as often as the median does, but holds no array of them. */
const noMedians: Activity['all'] = (events, { emit }) => {
  let rows = 0
  for (let walk = 0; walk < 2; walk++) for (const _event of events) rows++
  emit({ cpu: 0, memory: 0, rows })
}

export default [
  defineWorkflow({ ...shared, name: 'annotated', activities: changed(waiting) }),
  defineWorkflow({ ...shared, name: 'plain', activities: changed((activity) => unannotated(waiting(activity))) }),
  defineWorkflow({
    ...shared,
    name: 'no-medians',
    activities: changed((activity, name) => (name === 'B' ? { ...activity, all: noMedians } : activity)),
  }),
]
