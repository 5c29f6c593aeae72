import { Unreachable } from '../../model/errors.js'
import { tasksOf, type WorkflowRun } from '../../model/workflow.js'
import { decodeValue } from '../../records/value.js'
import type { Store, View } from '../../store/store.js'
import { headOf, runtimeOf } from '../../store/view.js'
import { advance } from '../../workflow/run/advance.js'
import type { Checkpoint } from '../../workflow/run/task.js'

/** Moves on the first run that can. True if there was one, and the view is out of date. */
export async function conduct(store: Store, view: View): Promise<boolean> {
  for (const run of view.catalog.workflows ?? []) {
    if (run.state !== 'running') continue
    if (await moveOn(store, view, run).catch((error) => fail(store, view, run, error))) return true
  }
  return false
}

/** A run that cannot be moved on must not keep the manager from its modules. */
async function fail(store: Store, { catalog, now }: View, run: WorkflowRun, error: Error): Promise<boolean> {
  if (error instanceof Unreachable) throw error
  const failed: WorkflowRun = {
    ...run,
    state: 'failed',
    error: `The run cannot go on. ${error.message}`,
    advancedAt: now,
  }
  const modules = tasksOf(run.name, catalog.modules).map((spec) => ({ ...spec, paused: true }))
  await store.changeCatalog({ version: catalog.version, workflows: [failed], modules })
  return true
}

async function moveOn(store: Store, view: View, run: WorkflowRun): Promise<boolean> {
  const { catalog, heads, now } = view
  const tasks = tasksOf(run.name, catalog.modules)
  const finished = new Map<string, Checkpoint[]>()
  for (const { name, task } of tasks) {
    const { ranks } = runtimeOf(view, name)!
    if (ranks.length === 0 || !ranks.every(({ progress }) => progress.finished)) continue
    const locals = await Promise.all(ranks.map((_, rank) => store.loadLocal(name, rank)))
    // Someone else has moved it on since the view.
    if (locals.includes(undefined)) return true
    finished.set(
      task!.id,
      locals.map((local) => decodeValue(local!) as Checkpoint),
    )
  }
  if (finished.size === 0 && tasks.some(({ paused }) => !paused)) return false
  const streams = heads.map(({ stream }) => stream)
  const move = advance(run, { now, catalog, streams, headOf: (stream) => headOf(view, stream), finished })
  await store.changeCatalog({ ...move, version: catalog.version })
  return true
}
