import type { Args } from '../define/types.js'
import { inFlowOrder } from '../manager/graph.js'
import { deadStreamOf, lateStreamOf, type ModuleSpec } from '../model/catalog.js'
import type { ModuleReport } from '../model/host.js'
import { lowestPosition } from '../model/progress.js'
import { combine } from '../model/watermark.js'
import { parse } from '../records/text.js'
import { isFinished, type View } from '../store/store.js'
import { headOf, runtimeOf } from '../store/view.js'
import type { ModuleStatus, Status } from './types.js'

export function statusOf(view: View): Status {
  return {
    hosts: view.hosts.map(({ name, machine, pid, startedAt }) => ({
      name,
      machine: machine.split('/')[0]!,
      pid,
      startedAt: new Date(startedAt),
    })),
    modules: inFlowOrder(view.catalog.modules).map((spec) => moduleStatusOf(view, spec)),
  }
}

/** From the host that has the module, or else from one on which it failed. */
export function reportOf(view: View, module: string): ModuleReport | undefined {
  const owner = runtimeOf(view, module)?.host ?? null
  const host = view.hosts.find(({ id, modules }) => (owner ?? id) === id && Object.hasOwn(modules, module))
  const report = host?.modules[module]
  return owner !== null || report?.state === 'failed' ? report : undefined
}

/** Its last work was at an end, and it has had none since. */
export function hasEnded(view: View, module: string): boolean {
  return headOf(view, deadStreamOf(module)).producers.some((each) => each.module === module && each.status === 'ended')
}

function moduleStatusOf(view: View, spec: ModuleSpec): ModuleStatus {
  const { name, kind, instances, outputs } = spec
  const runtime = runtimeOf(view, name)!
  const report = reportOf(view, name)
  const lag = spec.inputs.reduce(
    (sum, input) =>
      sum + Math.max(0, headOf(view, input.stream).offset - lowestPosition(input, runtime.instances).offset),
    0,
  )
  const error = spec.halted ?? report?.error
  const { watermark } = combine(runtime.instances)
  const fractions = runtime.instances.flatMap((progress) => progress.fraction ?? [])
  const sum = (part: 'done' | 'total'): number => fractions.reduce((total, fraction) => total + fraction[part], 0)
  const stateOf = (): ModuleStatus['state'] => {
    if (spec.paused) return spec.halted === undefined ? 'paused' : 'halted'
    if (isFinished(runtime)) return 'terminated'
    if (report?.state === 'failed' || report?.state === 'failing') return report.state
    if (lag === 0 && hasEnded(view, name)) return 'ended'
    return runtime.host === null ? 'waiting' : (report?.state ?? 'starting')
  }
  return {
    name,
    kind,
    state: stateOf(),
    ...(error === undefined ? {} : { error }),
    instances,
    host: view.hosts.find((host) => host.id === runtime.host)?.name ?? null,
    inputs: spec.inputs.filter((input) => !input.redrives).map((input) => input.stream),
    outputs,
    args: parse(spec.args) as Args,
    lag,
    inputRate: report?.inputRate ?? 0,
    outputRate: report?.outputRate ?? 0,
    dead: headOf(view, deadStreamOf(name)).offset,
    late: headOf(view, lateStreamOf(name)).offset,
    watermark: watermark === null ? null : new Date(watermark),
    ...(fractions.length === 0 ? {} : { progress: { done: sum('done'), total: sum('total') } }),
  }
}
