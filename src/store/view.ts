import type { ModuleReport } from '../model/host.js'
import { together } from '../model/latencies.js'
import type { Head } from '../model/log.js'
import { hostsOf, type ModuleRuntime } from '../model/placement.js'
import type { View } from './store.js'

export function runtimeOf(view: View, module: string): ModuleRuntime | undefined {
  return view.modules.find((each) => each.name === module)
}

const WORST_FIRST: ModuleReport['state'][] = ['failed', 'failing', 'starting', 'running']

/** What the hosts that have a module, or on which it has failed, say of it together. */
export function reportOf(view: View, module: string): ModuleReport | undefined {
  const runtime = runtimeOf(view, module)
  const holders = runtime ? hostsOf(runtime) : []
  const reports = view.hosts
    .flatMap(({ id, name, modules }) => {
      const report = Object.hasOwn(modules, module) ? modules[module]! : undefined
      if (report === undefined || !(holders.includes(id) || report.state === 'failed')) return []
      return report.error === undefined || view.hosts.length === 1
        ? report
        : { ...report, error: `On the host "${name}": ${report.error}` }
    })
    .sort((a, b) => WORST_FIRST.indexOf(a.state) - WORST_FIRST.indexOf(b.state))
  if (!runtime || reports.length === 0) return undefined
  const whole =
    reports.length >= holders.length &&
    runtime.ranks.slice(0, runtime.placement?.count).every(({ host }) => host !== null)
  const { state } = reports[0]!
  const error = reports.find((report) => report.error !== undefined)?.error
  return {
    state: state === 'running' && !whole ? 'starting' : state,
    ...(error === undefined ? {} : { error }),
    inputRate: reports.reduce((sum, { inputRate }) => sum + inputRate, 0),
    outputRate: reports.reduce((sum, { outputRate }) => sum + outputRate, 0),
    waiting: whole && reports.every(({ waiting }) => waiting),
    stalled: reports.reduce((sum, { stalled = 0 }) => sum + stalled, 0),
    latencies: together(reports.flatMap(({ latencies }) => latencies ?? [])),
    keyed: keyedIn(reports),
  }
}

function keyedIn(reports: ModuleReport[]): ModuleReport['keyed'] {
  const all = reports.flatMap(({ keyed }) => keyed ?? []).sort((a, b) => b.keyLoad - a.keyLoad)
  const sumOf = (part: (keyed: (typeof all)[number]) => number): number =>
    all.reduce((sum, keyed) => sum + part(keyed), 0)
  return (
    all[0] && {
      ...all[0],
      records: sumOf(({ records }) => records),
      slots: all[0].slots.map((_, slot) => sumOf(({ slots }) => slots[slot]!)),
    }
  )
}

/** An empty one for a stream that the store has not heard of. */
export function headOf(view: View, stream: string): Head {
  const empty = {
    seq: 0,
    offset: 0,
    firstSeq: 0,
    firstOffset: 0,
    bytes: 0,
    ended: false,
    storedAt: null,
    watermark: null,
  }
  return view.heads.find((head) => head.stream === stream) ?? { stream, ...empty, producers: [], outside: null }
}
