import type { HostLink } from '../../instance/link.js'
import { loadWorkflows } from '../../instance/load.js'
import { errorFor } from '../../instance/output/dead-letter.js'
import type { Assignment } from '../../instance/protocol.js'
import { settingOf } from '../../instance/setting.js'
import { WatershedError } from '../../model/errors.js'
import { decodeValue } from '../../records/value.js'
import { type Checkpoint, type Task, unpacked } from '../../workflow/run/task.js'
import { ActivityFailure } from '../../workflow/work/failure.js'
import { perform } from '../../workflow/work/perform.js'
import { TaskLink } from './task-link.js'

/** Runs in the worker of one of a task's replicas. */
export async function runTask(assignment: Assignment, link: HostLink): Promise<void> {
  const { spec, code, local } = assignment
  const { workflow, order } = spec.task!
  // The thread may have served another replica, and each has its own copy of the file's variables.
  const own = `${code[spec.code]}// ${assignment.epoch}\n`
  const definition = (await loadWorkflows(own)).find(({ name }) => name === workflow)
  if (definition === undefined) throw new WatershedError(`${spec.file} exports no workflow "${workflow}" on this host.`)
  link.post({ type: 'ready' })
  const line = new TaskLink(link, assignment)
  try {
    await perform(definition, unpacked<Task>(order), local && (decodeValue(local) as Checkpoint), settingOf(spec), line)
  } catch (error) {
    if (line.interrupted || link.stopping) return
    if (!(error instanceof ActivityFailure)) throw error
    const { message, stack = message } = errorFor(error.cause)
    throw new WatershedError(`${error.message} ${stack}`)
  }
}
