import type { InputSpec, ModuleSpec } from '../../../dist/model/catalog.js'
import type { HostReport } from '../../../dist/model/host.js'
import { BEGINNING } from '../../../dist/model/log.js'
import type { Placement } from '../../../dist/model/placement.js'
import { ALL_SLOTS } from '../../../dist/model/slots.js'
import type { Append, Delta, Fence, Progress, Snapshot, Step } from '../../../dist/model/step.js'
import type { Meddling } from './contract.js'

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
    definedSize: { instances: 1 },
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
    groups: [{ slots: [0], positions: {}, endMark: fields.endMark ?? 0, watermark: fields.watermark ?? null }],
    positions: {},
    endMark: 0,
    watermark: null,
    status: 'active',
    reach: 0,
    finished: false,
    ...fields,
  }
}

/** The progress of an instance or a handover that holds just these slots. */
export function holding(slots: number[], fields: Partial<Progress> = {}): Progress {
  const base = progress(fields)
  return { ...base, groups: slots.length > 0 ? [{ ...base.groups[0]!, slots }] : [] }
}

/** An instance on each of these hosts, with the slots dealt in turn to the first `count`. */
export function placement(hosts: (string | null)[], count = hosts.length): Placement {
  return { count, hosts, owners: ALL_SLOTS.map((slot) => slot % count) }
}

export function delta(text: string, slots: number[], stateVersion = 1): Delta {
  return { stateVersion, slots, bytes: bytes(text) }
}

export function snapshot(slot: number, ...chunks: string[]): Snapshot {
  return { stateVersion: 2, slot, chunks: chunks.map(bytes) }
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

/** The database's clock, as if this much time had passed. */
export function laterBy(ms: number): Meddling {
  return (real) => ({ look: (...args) => real.look(...args).then((look) => ({ ...look, now: look.now + ms })) })
}
