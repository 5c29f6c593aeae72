import type { Catalog } from '../../model/catalog.js'
import { UsageError } from '../../model/errors.js'
import type { Head } from '../../model/log.js'
import type { CollectionOutline } from '../../model/workflow.js'

/** How a stream stands when it holds one run's output and nothing else. */
export interface StreamMark {
  stream: string
  offset: number
  clears: number
}

/** Whether an output's stream must be emptied first. Throws a `UsageError` if it may not be written. */
export function mustEmpty(
  workflow: string,
  { name, place: stream, ifExists }: CollectionOutline,
  mark: Partial<StreamMark> | undefined,
  head: Head,
  { modules, streams, workflows = [] }: Catalog,
): boolean {
  const refuse = (fact: string, way: string): never => {
    throw new UsageError(`Workflow "${workflow}" writes the stream "${stream}", which ${fact}. ${way}`)
  }
  const option = (value: string): string =>
    `collections: { ${JSON.stringify(name)}: { stream: '${stream}', ifExists: '${value}' } }`
  const spec = streams.find((each) => each.name === stream)
  const copying = 'Write another stream, and let a module copy it.'
  if (spec?.hasSchema || spec?.time) refuse(`has ${spec.hasSchema ? 'a schema' : 'event time'}`, copying)
  const rival = modules.find(({ task, outputs }) => task?.workflow !== workflow && outputs.includes(stream))
  if (rival) refuse(`"${rival.name}" writes too`, copying)
  if (ifExists === 'append') return false
  const isOwn = mark?.stream === stream && mark.offset === head.offset && mark.clears === (head.clears ?? 0)
  if (head.offset === 0) return false
  if (!isOwn && ifExists !== 'replace') {
    refuse(
      'holds records that it did not write',
      `Give the output another name, or say what to do, as in ${option('replace')}.`,
    )
  }
  const reader =
    modules.find(({ inputs }) => inputs.some((input) => input.stream === stream)) ??
    workflows.find(({ state, reads }) => state === 'running' && reads.includes(stream))
  if (reader) refuse(`cannot be emptied while "${reader.name}" reads it`, `Add to it with ${option('append')}.`)
  return true
}
