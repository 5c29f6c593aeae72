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

const TIME_COLUMNS: Column<ModuleStatus>[] = [
  { title: 'late', alignRight: true, cell: (module) => digits(module.late) },
  { title: 'watermark', cell: (module) => module.watermark?.toISOString() ?? '' },
]

function troubleOf({ name, state, error = '' }: ModuleStatus): string {
  const reason = error.replace(/\s*\n\s*/g, ' ')
  if (state === 'halted') return `"${name}" is halted until "watershed resume ${name}": ${reason}`
  return `"${name}" ${state === 'failing' ? 'is failing' : 'failed'}: ${reason}`
}

export async function printModules(modules: readonly ModuleStatus[]): Promise<void> {
  if (modules.length === 0) return say('There are no modules. Add some with "watershed add FILE".')
  const timed = modules.some(({ late, watermark }) => late > 0 || watermark !== null)
  await printTable(timed ? [...COLUMNS, ...TIME_COLUMNS] : COLUMNS, modules)
  for (const module of modules) {
    if (module.error !== undefined) await print(`${printable(troubleOf(module))}\n`)
  }
}
