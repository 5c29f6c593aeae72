import type { InputSpec, ModuleSpec } from '../../../dist/model/catalog.js'
import type { HostReport } from '../../../dist/model/host.js'
import { BEGINNING } from '../../../dist/model/log.js'
import type { Append, Fence, Progress, Step } from '../../../dist/model/step.js'

export function bytes(text: string): Uint8Array {
  return new TextEncoder().encode(text)
}

export function textOf(value: Uint8Array): string {
  return new TextDecoder().decode(value)
}

export function moduleSpec(name: string, fields: Partial<ModuleSpec> = {}): ModuleSpec {
  return {
    name,
    kind: 'module',
    code: 'bundle',
    file: `${name}.ts`,
    directory: '.',
    args: '{}',
    inputs: [],
    outputs: ['out'],
    instances: 1,
    definedInstances: 1,
    keeps: 'state',
    migrates: false,
    needsTime: false,
    timeoutMs: 60_000,
    endBase: 0,
    finite: false,
    stateVersion: 1,
    generation: 1,
    paused: false,
    ...fields,
  }
}

export function inputSpec(stream: string, fields: Partial<InputSpec> = {}): InputSpec {
  return { id: stream, stream, policy: 'round-robin', feedback: false, start: BEGINNING, ...fields }
}

export function hostReport(id: string, fields: Partial<HostReport> = {}): HostReport {
  return { id, name: id, machine: 'here', pid: 1, startedAt: 0, modules: {}, ...fields }
}

export function progress(fields: Partial<Progress> = {}): Progress {
  return {
    groups: [],
    positions: {},
    endMark: 0,
    watermark: null,
    status: 'active',
    reach: 0,
    finished: false,
    ...fields,
  }
}

export function step(fence: Fence, number: number, fields: Partial<Step> = {}): Step {
  return {
    fence,
    number,
    progress: progress(),
    terminates: false,
    appends: [],
    snapshots: [],
    ...fields,
  }
}

/** A batch, or the number of a staged chunk, for the stream `out`. */
export function records(batch: string | number, count = 1): Append {
  return { stream: 'out', kind: 'records', count, batch: typeof batch === 'string' ? bytes(batch) : batch }
}
