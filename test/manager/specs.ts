import type { InputSpec, ModuleSpec } from '../../dist/model/catalog.js'
import { BEGINNING, type Position } from '../../dist/model/log.js'

export const at = (seq: number, row = 0): Position => ({ ...BEGINNING, seq, row, offset: seq * 10 + row })

export function input(stream: string, changes: Partial<InputSpec> = {}): InputSpec {
  return { id: `${stream}#1`, stream, policy: 'round-robin', feedback: false, start: BEGINNING, ...changes }
}

/** With no inputs, a finite source. */
export function spec(
  name: string,
  inputs: (string | InputSpec)[],
  outputs: string[] = [],
  changes: Partial<ModuleSpec> = {},
): ModuleSpec {
  return {
    name,
    kind: inputs.length === 0 ? 'source' : 'module',
    code: 'hash',
    file: 'modules.ts',
    directory: '.',
    args: '{}',
    inputs: inputs.map((each) => (typeof each === 'string' ? input(each) : each)),
    outputs,
    instances: 1,
    definedSize: { instances: 1 },
    keeps: 'nothing',
    finite: inputs.length === 0,
    stateVersion: 1,
    migrates: false,
    needsTime: false,
    timeoutMs: 60_000,
    generation: 1,
    endBase: 0,
    paused: false,
    ...changes,
  }
}

export const namesOf = (modules: ModuleSpec[]): string[] => modules.map(({ name }) => name)
