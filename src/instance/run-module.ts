import type { ModuleDefinition } from '../define/module.js'
import type { Processor } from '../define/registry.js'
import type { InputRun } from './input/inbox.js'
import { logicOf } from './logic/logic.js'
import { openContextOf } from './setting.js'
import { migrated } from './state/migrate.js'
import { StateTable } from './state/table.js'
import { Stepper } from './stepper.js'

export async function runModule(definition: Processor, run: InputRun): Promise<void> {
  const { assignment, link, outbox } = run
  const { spec, rank } = assignment
  const module: Partial<ModuleDefinition> = definition.kind === 'module' ? definition : {}
  const logic = logicOf(definition)
  const opened = openContextOf(spec, rank, link)
  const table = new StateTable(assignment, (kept, from) => migrated(definition as ModuleDefinition, kept, from))
  table.broadcast.state ??= module.broadcastState?.()
  const resources = await module.open?.(opened)
  try {
    const idPrefix = `${spec.name}/${spec.generation}`
    const surroundings = {
      opened,
      resources,
      idPrefix,
      clock: link.clock,
      outbox,
      table,
      hasTimers: logic.onTimer !== undefined,
    }
    link.post({ type: 'ready' })
    await new Stepper(definition, logic, run, surroundings).run()
  } finally {
    await module.close?.({ resources })
  }
}
