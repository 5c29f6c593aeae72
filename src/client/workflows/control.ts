import { didYouMean, UsageError } from '../../model/errors.js'
import { tasksOf, type WorkflowRun } from '../../model/workflow.js'
import { type Knowledge, knowing, packed, unpacked } from '../../workflow/run/task.js'
import type { Session } from '../session.js'
import type { ModuleFile } from '../types.js'
import { withPrepared } from './prepared.js'
import { runOf, shownRunsOf } from './status.js'
import { isAtWork, type Submitted, withoutWork } from './submit.js'
import type { PlanOptions, WorkflowPlan } from './types.js'

export function planWorkflow(session: Session, file: ModuleFile, options: PlanOptions): Promise<WorkflowPlan> {
  return withPrepared(session, file, options, async (prepared) => (await prepared.plan('plan')).plan)
}

export function removeWorkflow(session: Session, workflow: string): Promise<void> {
  return session.change(async (view) => {
    const run = shownRunsOf(view).find(({ name }) => name === workflow)
    if (run) {
      // A later run must still know which outputs are its own.
      const { marks } = unpacked<Knowledge>(run.known)
      const left: WorkflowRun = {
        ...run,
        state: 'removed',
        code: '',
        args: '',
        known: packed(knowing(new Map(), marks)),
      }
      return { ...withoutWork(view, workflow), ...(marks.size > 0 ? { workflows: [left] } : { forget: [workflow] }) }
    }
    const way = didYouMean(
      String(workflow),
      shownRunsOf(view).map(({ name }) => name),
    )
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
