import { didYouMean, UsageError } from '../../model/errors.js'
import { tasksOf } from '../../model/workflow.js'
import type { Session } from '../session.js'
import type { ModuleFile } from '../types.js'
import { withPrepared } from './prepared.js'
import { runOf } from './status.js'
import { isAtWork, type Submitted, withoutWork } from './submit.js'
import type { PlanOptions, WorkflowPlan } from './types.js'

export function planWorkflow(session: Session, file: ModuleFile, options: PlanOptions): Promise<WorkflowPlan> {
  return withPrepared(session, file, options, async (prepared) => (await prepared.plan('plan')).plan)
}

export function removeWorkflow(session: Session, workflow: string): Promise<void> {
  return session.change(async (view) => {
    if (runOf(view, workflow)) return { ...withoutWork(view, workflow), forget: [workflow] }
    const way = didYouMean(String(workflow), view.catalog.workflows?.map(({ name }) => name) ?? [])
    throw new UsageError(`There is no workflow "${workflow}".${way || ' "watershed workflow list" shows them.'}`)
  })
}

/** Resolves once its replicas have stopped, at a commit. */
export async function stopRun(session: Session, { name, generation }: Submitted): Promise<void> {
  await session.change(async (view) => {
    const run = runOf(view, name)
    if (run?.generation !== generation || run.state !== 'running') return undefined
    const modules = tasksOf(name, view.catalog.modules).map((spec) => ({ ...spec, paused: true }))
    return { workflows: [{ ...run, state: 'stopped', advancedAt: view.now }], modules }
  })
  await session.until((view) => runOf(view, name)?.state !== 'stopped' || !isAtWork(view, name))
}
