import type { Command } from 'commander'
import type { Watershed } from '../../client/api.js'
import type { WorkflowPlan } from '../../client/workflows/types.js'
import type { GlobalOptions } from '../options.js'
import { print } from '../output.js'
import { printJson } from '../print-json.js'
import { isNoStore, temporaryStore, withExistingStore, withStore } from '../store.js'
import { counted, digits, printable } from '../wording.js'
import { optionsOf, type WorkflowFlags } from './flags.js'

type Collection = WorkflowPlan['collections'][number]
type Activity = WorkflowPlan['activities'][number]

const KINDS = { stream: 'stream', file: 'file', postgres: 'PostgreSQL table', mongodb: 'MongoDB collection' }

export async function plan(file: string, flags: WorkflowFlags & { format?: string }, command: Command): Promise<void> {
  const work = (watershed: Watershed): Promise<WorkflowPlan> => watershed.planWorkflow(file, optionsOf(flags))
  // A plan leaves no store behind.
  const planned = await withExistingStore(command, work).catch((error) => {
    if (!isNoStore(error)) throw error
    return withStore({ store: temporaryStore() }, work)
  })
  const { format = command.optsWithGlobals<GlobalOptions>().json ? 'json' : 'text' } = flags
  if (format === 'json') return printJson(planned)
  await print(`${(format === 'mermaid' ? mermaidOf(planned) : textOf(planned)).map(printable).join('\n')}\n`)
}

function textOf({ workflow, nodes, collections, activities }: WorkflowPlan): string[] {
  const indented = (reasons: string[]): string[] => reasons.map((reason) => `    ${reason}`)
  const lines = [`Workflow "${workflow}" on ${counted(nodes, 'node')}`]
  for (const stage of new Set(activities.map((each) => each.stage).sort((a, b) => a - b))) {
    lines.push('', `Stage ${stage}`)
    for (const activity of activities.filter((each) => each.stage === stage)) {
      const { name, kind, input, uses, outputs, shares, reasons } = activity
      const from = uses.length > 0 ? `${input} (using ${uses.join(', ')})` : input
      const sizes =
        shares && shares.length > 1
          ? [`Shares: ${shares.map(({ objects }) => digits(objects)).join(' + ')} objects.`]
          : []
      lines.push(
        `  ${name}: ${kind}, ${replicasOf(activity)}, ${[from, ...(outputs.length > 0 ? [outputs.join(', ')] : [])].join(' → ')}`,
      )
      lines.push(...indented([...reasons, ...sizes]))
    }
  }
  lines.push('', 'Collections')
  for (const collection of collections)
    lines.push(`  ${collection.name}: ${factsOf(collection).join(', ')}`, ...indented(collection.reasons))
  return lines
}

function mermaidOf({ collections, activities }: WorkflowPlan): string[] {
  const idOf = (collection: string): string => `c${collections.findIndex(({ name }) => name === collection)}`
  // Entities keep a user's text from being read as Mermaid or as HTML.
  const label = (...lines: string[]): string =>
    `"${lines.map((line) => line.replace(/[^\p{L}\p{N} _.,:/-]/gu, (sign) => `#${sign.codePointAt(0)};`)).join('<br>')}"`
  return [
    'flowchart TD',
    ...collections.map((each) => `  ${idOf(each.name)}[(${label(each.name, ...factsOf(each))})]`),
    ...activities.flatMap((activity, index) => [
      `  a${index}[${label(activity.name, `${activity.kind}, ${replicasOf(activity)}`)}]`,
      `  ${idOf(activity.input)} -->${activity.select?.length ? `|${label(activity.select.join(', '))}|` : ''} a${index}`,
      ...activity.uses.map((used) => `  ${idOf(used)} -.-> a${index}`),
      ...activity.outputs.map((output) => `  a${index} --> ${idOf(output)}`),
    ]),
  ]
}

function replicasOf({ replicas, shares }: Activity): string {
  return `${shares === null && replicas > 1 ? 'up to ' : ''}${counted(replicas, 'replica')}`
}

function factsOf({ name, kind, place, objects, indexes, distribution }: Collection): string[] {
  const fieldsOf = (fields: string[]): string => fields.join(' + ')
  return [
    kind === 'temporary' ? kind : place === name ? KINDS[kind] : `${KINDS[kind]} ${place}`,
    ...(objects === null ? [] : [counted(objects, 'object')]),
    ...indexes.map((index) => `index on ${fieldsOf(index.map(({ field }) => field))}`),
    ...(distribution ? [distribution.by === 'hash' ? 'by hash' : `by range of ${fieldsOf(distribution.fields)}`] : []),
  ]
}
