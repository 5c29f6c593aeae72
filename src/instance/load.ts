import { listInputs } from '../define/input.js'
import { type Definition, isDefinition, type Runnable } from '../define/registry.js'
import type { Stream, StreamRef } from '../define/types.js'

/** The definitions that a linked bundle exports, alone or in arrays. */
export async function loadDefinitions(code: string): Promise<Definition[]> {
  const exported: object = await import(`data:text/javascript;base64,${Buffer.from(code).toString('base64')}`)
  return [...new Set(Object.values(exported).flat().filter(isDefinition))]
}

export function outputsOf(definition: Runnable): StreamRef[] {
  return definition.kind === 'sink' ? [] : [definition.output ?? []].flat()
}

/** The `defineStream` values that are exported, read or written. */
export function streamsOf(definitions: Definition[]): Stream[] {
  const references = definitions.flatMap((definition) => {
    if (definition.kind === 'stream') return [definition]
    const inputs = definition.kind === 'source' ? [] : listInputs(definition.input)
    return [...outputsOf(definition), ...inputs.map((input) => input.stream)]
  })
  return [...new Set(references.filter((reference) => typeof reference !== 'string'))]
}

export async function loadSchema(code: string, stream: string): Promise<Stream['schema']> {
  return streamsOf(await loadDefinitions(code)).find((each) => each.name === stream && each.schema)?.schema
}
