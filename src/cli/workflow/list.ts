import type { Command } from 'commander'
import type { TaskStatus, WorkflowStatus } from '../../client/workflows/types.js'
import type { GlobalOptions } from '../options.js'
import { say } from '../output.js'
import { printJson } from '../print-json.js'
import { withExistingStore } from '../store.js'
import { type Column, printTable } from '../table.js'
import { digits } from '../wording.js'

const COLUMNS: Column<WorkflowStatus>[] = [
  { title: 'workflow', cell: ({ name }) => name },
  { title: 'state', cell: ({ state }) => state },
  { title: 'started', cell: ({ startedAt }) => startedAt.toISOString() },
  { title: 'makespan', alignRight: true, cell: ({ makespanSeconds }) => `${makespanSeconds.toFixed(1)} s` },
  { title: 'node-seconds', alignRight: true, cell: ({ nodeSeconds }) => nodeSeconds.toFixed(1) },
  { title: 'tasks left', cell: ({ tasks }) => tasks.filter(({ state }) => state !== 'done').map(taskLine) },
]

export async function list(command: Command): Promise<void> {
  const workflows = await withExistingStore(command, (watershed) => watershed.workflows())
  if (command.optsWithGlobals<GlobalOptions>().json) return printJson(workflows)
  if (workflows.length === 0) return say('No workflow has been run on this store.')
  await printWorkflows(workflows)
}

export async function printWorkflows(workflows: WorkflowStatus[]): Promise<void> {
  await printTable(COLUMNS, workflows)
  for (const { name, tasks } of workflows)
    for (const trouble of new Set(tasks.flatMap(({ error, reason }) => error ?? reason ?? [])))
      say(`${name}: ${trouble}`)
}

function taskLine({ name, state, done, objects }: TaskStatus): string {
  return `${name}: ${state}${objects === null ? '' : `, ${digits(done)} of ${digits(objects)}`}`
}
