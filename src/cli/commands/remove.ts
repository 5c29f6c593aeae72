import type { Command } from 'commander'
import { say } from '../output.js'
import { withExistingStore } from '../store.js'

export function registerRemove(program: Command): void {
  program
    .command('remove')
    .description('drop a module with its position and state; its streams stay')
    .argument('<module>')
    .action(remove)
}

async function remove(module: string, _flags: object, command: Command): Promise<void> {
  await withExistingStore(command, (watershed) => watershed.remove(module))
  say(`Removed "${module}". Its streams stay.`)
}
