// A workflow's plan, as nodes and edges.
import type { TaskStatus, WorkflowPlan } from '../../src/client/workflows/types.js'
import { counted, short } from '../format.js'
import { Meter, toneOf } from '../parts/figures.js'
import { Icon } from '../parts/icon.js'
import { hrefOf } from '../route.js'
import type { GraphEdge, GraphNode } from './canvas.js'
import { CARD, pillFor } from './system-graph.js'

export function shareDone({ state, done, objects }: TaskStatus): number {
  return state === 'done' ? 1 : objects ? done / objects : 0
}

function activityNode({ name, kind, replicas }: WorkflowPlan['activities'][number], task?: TaskStatus): GraphNode {
  const state = task?.state ?? 'pending'
  return {
    ...CARD,
    id: `activity ${name}`,
    name,
    class: `card-node ${toneOf(state)}`,
    label: `activity ${name}, ${state}, ${counted(replicas, 'replica')}`,
    body: (
      <>
        {toneOf(state) === 'bad' && <span class="flag">{state}</span>}
        <span class="title">
          <Icon name={state === 'done' ? 'done' : 'workflow'} />
          <b>{name}</b>
          <span class="count">×{task?.replicas ?? replicas}</span>
        </span>
        <span class="reading">
          <Meter share={task ? shareDone(task) : 0} label="Done" />
        </span>
        <span class="foot">
          <span>{kind}</span>
          <span>{state}</span>
        </span>
      </>
    ),
  }
}

function collectionNode({ name, kind, place, objects }: WorkflowPlan['collections'][number]): GraphNode {
  const figure = objects === null ? kind : `${short(objects)} · ${kind}`
  const { width, height } = pillFor(name)
  return {
    width: Math.max(width, 120),
    height,
    id: `collection ${name}`,
    name,
    class: 'pill-node',
    href: kind === 'stream' ? hrefOf('streams', place ?? name) : undefined,
    label: `collection ${name}, ${figure}`,
    body: (
      <>
        <span class="title">
          <b>{name}</b>
        </span>
        <span class="foot">{figure}</span>
      </>
    ),
  }
}

export function graphOfPlan(plan: WorkflowPlan, tasks: TaskStatus[]): { nodes: GraphNode[]; edges: GraphEdge[] } {
  const taskOf = (name: string): TaskStatus | undefined => tasks.find((task) => task.name === name)
  return {
    nodes: [
      ...plan.collections.map(collectionNode),
      ...plan.activities.map((each) => activityNode(each, taskOf(each.name))),
    ],
    edges: plan.activities.flatMap(({ name, input, uses, outputs }) => {
      const [id, rate] = [`activity ${name}`, Number(taskOf(name)?.state === 'running')]
      return [
        { from: `collection ${input}`, to: id, rate },
        ...uses
          .filter((used) => used !== input)
          .map((used) => ({ from: `collection ${used}`, to: id, rate: 0, tone: 'aside' })),
        ...outputs.map((output) => ({ from: id, to: `collection ${output}`, rate })),
      ]
    }),
  }
}
