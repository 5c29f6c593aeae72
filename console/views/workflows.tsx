import type { WorkflowStatus } from '../../src/client/workflows/types.js'
import { digits, duration, moment, short, total } from '../format.js'
import { shareDone } from '../graph/plan-graph.js'
import { useSystem } from '../live/system.js'
import { Command } from '../parts/command.js'
import { Badge, Meter } from '../parts/figures.js'
import { NameLink } from '../parts/name-link.js'
import { Empty } from '../parts/notice.js'
import { type Column, Table } from '../parts/table.js'

const COLUMNS: Column<WorkflowStatus>[] = [
  { title: 'Workflow', cell: ({ name }) => <NameLink section="workflows" name={name} /> },
  { title: 'State', cell: ({ state }) => <Badge state={state} /> },
  {
    title: 'Progress',
    cell: ({ tasks }) => <Meter share={total(tasks, shareDone) / (tasks.length || 1)} label="Done" />,
  },
  { title: 'Started', cell: ({ startedAt }) => moment(startedAt) },
  { title: 'Makespan', figure: (run) => run.makespanSeconds, cell: (run) => duration(1000 * run.makespanSeconds) },
  { title: 'Nodes', figure: ({ nodes }) => nodes, cell: ({ nodes }) => digits(nodes) },
  { title: 'Node-seconds', figure: ({ nodeSeconds }) => nodeSeconds, cell: ({ nodeSeconds }) => short(nodeSeconds) },
]

export function Workflows() {
  const { workflows, token } = useSystem().snapshot
  if (!token.admin && !token.read.includes('*'))
    return <Empty icon="workflow" title="Workflows are shown only to a token that may read every stream" />
  if (workflows.length === 0) {
    return (
      <Empty icon="workflow" title="No workflow has been run">
        <p>A workflow is batch work on data that is already there. Its plan and progress appear here.</p>
        <Command args="workflow run FILE" />
      </Empty>
    )
  }
  return (
    <div class="page">
      <header class="heading">
        <h1>Workflows</h1>
        <span class="muted">{digits(workflows.length)}</span>
      </header>
      <Table label="Workflows" columns={COLUMNS} rows={workflows} />
    </div>
  )
}
