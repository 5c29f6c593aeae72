import type { ModuleStatus } from '../client/types.js'
import { print, say } from './output.js'
import { type Column, printTable } from './table.js'
import { digits, printable } from './wording.js'

function stateOf({ state, progress }: ModuleStatus): string {
  if (state === 'ended' || !progress?.total) return state
  return `${state} ${Math.floor((100 * progress.done) / progress.total)}%`
}

const COLUMNS: Column<ModuleStatus>[] = [
  { title: 'module', cell: (module) => module.name },
  { title: 'state', cell: stateOf },
  { title: 'instances', alignRight: true, cell: (module) => digits(module.instances) },
  { title: 'reads', cell: (module) => module.inputs },
  { title: 'writes', cell: (module) => module.outputs },
  { title: 'lag', alignRight: true, cell: (module) => digits(module.lag) },
  { title: 'in/s', alignRight: true, cell: (module) => digits(module.inputRate) },
  { title: 'out/s', alignRight: true, cell: (module) => digits(module.outputRate) },
  { title: 'dead', alignRight: true, cell: (module) => digits(module.dead) },
]

export async function printModules(modules: readonly ModuleStatus[]): Promise<void> {
  if (modules.length === 0) return say('There are no modules. Add some with "watershed add FILE".')
  await printTable(COLUMNS, modules)
  for (const { name, error } of modules) {
    if (error !== undefined) await print(`${printable(`"${name}" failed: ${error.replaceAll('\n', ' ')}`)}\n`)
  }
}
