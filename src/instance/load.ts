import { inputsOf } from '../define/input.js'
import { type Definition, isDefinition, type Runnable } from '../define/registry.js'
import type { Stream, StreamRef } from '../define/types.js'
import { isWorkflow, type WorkflowDefinition } from '../define/workflow.js'
import { isPlainObject } from '../records/record.js'

export async function loadDefinitions(code: string): Promise<Definition[]> {
  return (await loadExports(code)).filter(isDefinition)
}

export async function loadWorkflows(code: string): Promise<WorkflowDefinition[]> {
  return (await loadExports(code)).filter(isWorkflow)
}

/** What a linked bundle exports, alone or in arrays. */
async function loadExports(code: string): Promise<unknown[]> {
  const exported: { default?: unknown } = await import(
    `data:text/javascript;base64,${Buffer.from(code).toString('base64')}`
  )
  // A CommonJS file's exports lie in its default one.
  const grouped = isPlainObject(exported.default) ? Object.values(exported.default) : []
  return [...new Set([...Object.values(exported), ...grouped].flat())]
}

export function outputsOf(definition: Runnable): StreamRef[] {
  return definition.kind === 'sink' ? [] : [definition.output ?? []].flat()
}

/** The `defineStream` values that are exported, read or written. */
export function streamsOf(definitions: Definition[]): Stream[] {
  const references = definitions.flatMap((definition) => {
    if (definition.kind === 'stream') return [definition]
    return [...outputsOf(definition), ...inputsOf(definition).map((input) => input.stream)]
  })
  return [...new Set(references.filter((reference) => typeof reference !== 'string'))]
}

/** Whether a stream's definition says more than its name and type. */
export function hasOptions(stream: Stream): boolean {
  return Object.entries(stream).some(([option, value]) => option !== 'name' && option !== 'kind' && value !== undefined)
}

export function streamIn(definitions: Definition[], name: string): Stream | undefined {
  return streamsOf(definitions).find((stream) => stream.name === name && hasOptions(stream))
}
