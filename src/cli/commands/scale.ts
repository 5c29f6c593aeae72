import type { Command } from 'commander'
import { instanceCount } from '../../define/check.js'
import { checked, parseCount } from '../options.js'
import { say } from '../output.js'
import { withExistingStore } from '../store.js'
import { counted } from '../wording.js'

export function registerScale(program: Command): void {
  program
    .command('scale')
    .description("change a module's number of instances, keeping its state")
    .argument('<module>')
    .argument('<instances>', 'how many it is to have', (text) => checked(parseCount(text), instanceCount))
    .action(scale)
}

async function scale(module: string, instances: number, _flags: object, command: Command): Promise<void> {
  await withExistingStore(command, (watershed) => watershed.scale(module, instances))
  say(`Scaled "${module}" to ${counted(instances, 'instance')}.`)
}
